//! Where each value of a YAML document stands in its text.

use std::ops::Range;

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, Span, StructureStyle};

pub struct Node {
    /// A block's ends with its last value, so the comments after it are not in it. A value that is left out has none.
    pub place: Option<Range<usize>>,
    pub shape: Shape,
    /// A mapping's keys and values in turn, or a list's items.
    pub children: Vec<Node>,
}

#[derive(PartialEq)]
pub enum Shape {
    Scalar(String),
    Mapping(Style),
    List(Style),
    Alias,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Block,
    /// Between brackets.
    Flow,
}

impl Node {
    /// The root of a well-formed document, unless it is empty.
    pub fn parse(text: &str) -> Option<Self> {
        let mut open: Vec<Self> = Vec::new();
        for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
            let node = |shape| Self { place: trimmed(span, text), shape, children: Vec::new() };
            let style = |style| if style == StructureStyle::Flow { Style::Flow } else { Style::Block };
            let complete = match event {
                Event::Scalar { style: ScalarStyle::Plain { implicit: true, .. }, .. } => {
                    Some(Self { place: None, ..node(Shape::Scalar(String::new())) })
                }
                Event::Scalar { value, .. } => Some(node(Shape::Scalar(value.into()))),
                Event::Alias { .. } => Some(node(Shape::Alias)),
                Event::MappingStart { style: written, .. } => {
                    open.push(node(Shape::Mapping(style(written))));
                    None
                }
                Event::SequenceStart { style: written, .. } => {
                    open.push(node(Shape::List(style(written))));
                    None
                }
                Event::MappingEnd { .. } | Event::SequenceEnd { .. } => open.pop().map(|node| node.closed(span)),
                _ => None,
            };
            match (complete, open.last_mut()) {
                (Some(node), Some(parent)) => parent.children.push(node),
                (Some(root), None) => return root.place.is_some().then_some(root),
                (None, _) => {}
            }
        }
        None
    }

    fn closed(mut self, bracket: Span) -> Self {
        let end = if self.is_flow() { bracket.start.byte_offset().map(|at| at + 1) } else { self.last_end() };
        self.place = self.place.zip(end).map(|(place, end)| place.start..end);
        self
    }

    pub fn is_flow(&self) -> bool {
        matches!(self.shape, Shape::Mapping(Style::Flow) | Shape::List(Style::Flow))
    }

    /// Where the last thing that is written inside it ends.
    pub fn last_end(&self) -> Option<usize> {
        self.children.iter().rev().find_map(|child| Some(child.place.as_ref()?.end))
    }

    /// A mapping's key and its value.
    pub fn entry(&self, key: &str) -> Option<&[Self; 2]> {
        self.children.as_chunks().0.iter().find(|[name, _]| matches!(&name.shape, Shape::Scalar(name) if name == key))
    }
}

fn trimmed(span: Span, text: &str) -> Option<Range<usize>> {
    let start = span.byte_range()?.start;
    Some(start..start + span.slice(text)?.trim_end().len())
}
