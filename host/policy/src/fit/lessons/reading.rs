//! From a vendor's message to lessons.

use tolmach_core::Setting;

use super::{
    Lesson, Reasoning, Subject,
    sentence::{Words, plain},
};
use crate::fit::tuning::{EFFORTS, Sample, Tuning, nearest_effort};

const EFFORT: [&str; 5] = ["reasoningeffort", "effort", "thinkinglevel", "level", "reasoningconfig"];
const THINKING: [&str; 6] = ["thinking", "thinkingbudget", "thinkingconfig", "budgettokens", "budget", "reasoning"];
const LIMIT: [&str; 4] = ["maxtokens", "maxcompletiontokens", "maxoutputtokens", "tokens"];
const STOP: [&str; 2] = ["stop", "stopsequences"];

/// Words that make a refusal depend on something else in the request.
const CONDITIONS: [&str; 11] = [
    "when",
    "while",
    "if",
    "unless",
    "both",
    "together",
    "combination",
    "conjunction",
    "alongside",
    "stream",
    "streaming",
];
/// A smaller number in a message is a status or a lower bound.
const MIN_LIMIT: u32 = 1000;

struct Refusal<'a> {
    sentences: Vec<Words>,
    /// The whole message, with `model` for the model's name.
    all: Words,
    sent: &'a Tuning,
    callers_json: &'a [&'a str],
}

pub fn read(message: &str, model: Option<&str>, sent: &Tuning, callers_json: &[&str]) -> Vec<Lesson> {
    let unnamed =
        model.filter(|name| name.len() > 2).map_or_else(|| message.into(), |name| message.replace(name, "model"));
    let refusal = Refusal { sentences: Words::sentences(message), all: Words::of(&unnamed), sent, callers_json };
    let mut lessons = refusal.samples();
    lessons.extend(refusal.stop());
    // Reasoning is often named only as the reason for refusing those.
    if lessons.is_empty() {
        let subject = refusal.effort(message).or_else(|| refusal.thinking()).or_else(|| refusal.limit(&unnamed));
        lessons.extend(subject.map(|subject| Lesson { subject, is_lasting: !refusal.is_conditional() }));
    }
    lessons
}

pub(super) fn mentions(subject: &Subject, message: &str) -> bool {
    let words = Words::of(message);
    match subject {
        Subject::Effort { .. } | Subject::Thinking { .. } => words.has(&EFFORT) || words.has(&THINKING),
        Subject::Limit { .. } => words.has(&LIMIT),
        Subject::Sample { name, .. } => words.has(&[&plain(name), "penalty"]),
        Subject::Stop { .. } => words.has(&STOP),
    }
}

impl Refusal<'_> {
    fn refuses(&self, names: &[&str]) -> bool {
        self.sentences.iter().any(|sentence| sentence.refuses(names, self.callers_json))
    }

    fn is_conditional(&self) -> bool {
        let names_condition = |place: usize| {
            self.all.is(place, &["with", "for"])
                && !self.all.is(place + 1, &["this", "these", "the", "model", "models"])
        };
        self.all.has(&CONDITIONS) || (0..self.all.0.len()).any(names_condition)
    }

    /// Whether it refuses the setting itself, and not only the value that was sent.
    fn is_general(&self) -> bool {
        let names_value = self.all.has(&["value", "values", "range", "empty", "blank", "whitespace", "zero"])
            || self.all.0.iter().any(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
        !names_value || (self.all.has(&["only"]) && self.all.has(&["default"]))
    }

    fn samples(&self) -> Vec<Lesson> {
        let is_refused = |sample: &&Sample| match sample.setting {
            Setting::Penalties => self.refuses(&[&plain(sample.name), "penalty"]),
            Setting::Seed => self.refuses(&["seed", "randomseed"]),
            _ => self.refuses(&[&plain(sample.name)]),
        };
        let mut refused: Vec<_> = self.sent.sampling.iter().filter(is_refused).collect();
        let is_conditional = self.is_conditional();
        // Of two that are refused only together, the temperature matters more.
        if is_conditional && refused.len() > 1 {
            refused.retain(|sample| sample.setting != Setting::Temperature);
        }
        let lesson = |sample: &Sample| {
            let names_temperature = sample.setting != Setting::Temperature && self.all.has(&["temperature"]);
            let names_reasoning = self.all.has(&THINKING) || self.all.has(&["reasons"]);
            let subject = Subject::Sample {
                name: sample.name,
                json: (!is_ordinary(sample) || !self.is_general()).then(|| sample.json.clone()),
                asks_to_reason: self.sent.asks_to_reason(),
                has_temperature: is_conditional && names_temperature && self.sent.has(Setting::Temperature),
            };
            Lesson { subject, is_lasting: !is_conditional || names_temperature || names_reasoning }
        };
        refused.into_iter().map(lesson).collect()
    }

    fn stop(&self) -> Option<Lesson> {
        let stop = &self.sent.stop;
        let is_ordinary = stop.len() <= 4 && stop.iter().all(|it| it.len() <= 32 && !it.trim().is_empty());
        let subject = Subject::Stop { sequences: (!is_ordinary || !self.is_general()).then(|| stop.clone()) };
        (!stop.is_empty() && self.refuses(&STOP)).then(|| Lesson { subject, is_lasting: !self.is_conditional() })
    }

    /// A word that is not on the scale is the caller's mistake, and its error is the right answer.
    fn effort(&self, message: &str) -> Option<Subject> {
        let sent = self.sent.effort.as_deref().filter(|effort| EFFORTS.contains(effort))?;
        let listed = self.listed_efforts(&Words::of(message), sent);
        let instead =
            nearest_effort(sent, &listed).and_then(|nearest| listed.iter().copied().find(|it| *it == nearest));
        (instead.is_some() || self.refuses(&EFFORT))
            .then(|| Subject::Effort { refused: Reasoning::of(self.sent), instead })
    }

    /// Reads a list such as "Supported values are: 'low' and 'high'".
    fn listed_efforts(&self, words: &Words, sent: &str) -> Vec<&'static str> {
        let opens_list = |place: &usize| {
            (words.is(*place, &["supported", "valid", "allowed"])
                && words.is(place + 1, &["values", "levels", "efforts"]))
                || (words.is(*place, &["one", "should", "must"]) && words.is(place + 1, &["of", "be"]))
        };
        let Some(start) = (0..words.0.len()).find(opens_list) else { return Vec::new() };
        let known = |word: &String| EFFORTS.into_iter().chain(["default"]).find(|effort| effort == word);
        let listed: Vec<_> = words.0.iter().skip(start).filter_map(known).collect();
        let last = words.0.iter().rposition(|word| known(word).is_some()).unwrap_or(start);
        let is_about_effort = words.has(&EFFORT) || words.has(&[sent]);
        let is_believed = is_about_effort && !listed.contains(&sent) && !words.quotes(start, last, self.callers_json);
        if is_believed { listed } else { Vec::new() }
    }

    fn thinking(&self) -> Option<Subject> {
        let is_spelled_so = self.sent.thinking.is_some() || (self.sent.effort.is_some() && !self.sent.is_verbatim);
        let is_on_scale = self.sent.effort.as_deref().is_none_or(|effort| EFFORTS.contains(&effort));
        let is_refused = is_spelled_so && is_on_scale && self.refuses(&THINKING);
        is_refused.then(|| Subject::Thinking { refused: Reasoning::of(self.sent) })
    }

    /// The limit is only ever lowered to a number that the vendor names: without one an answer could cost more.
    fn limit(&self, message: &str) -> Option<Subject> {
        let sent = self.sent.limit?;
        let words = Words::of(&without_separators(message));
        let name = words.find(&LIMIT)?;
        let is_bound = words.has(&["maximum", "most", "limit", "range", "exceed", "exceeds", "large", "less"]);
        let is_of_output = words.has(LIMIT.split_last()?.1) || words.has(&["output", "requested", "writes"]);
        // Such a bound moves with the prompt or the account.
        let moves = words.has(&["context", "prompt", "messages", "budget", "budgettokens", "credits", "afford"]);
        let numbers = words.0.iter().enumerate().filter_map(|(place, word)| Some((word.parse::<u32>().ok()?, place)));
        let bound = |(number, place)| (number - u32::from(number > 0 && words.is(place + 1, &["exclusive"])), place);
        let (max, place) = numbers.map(bound).filter(|(number, _)| (MIN_LIMIT..sent).contains(number)).max()?;
        let is_believed = is_bound && is_of_output && !moves;
        (is_believed && !words.quotes(name.min(place), name.max(place), self.callers_json))
            .then_some(Subject::Limit { max })
    }
}

/// Whether any vendor that has the setting takes this value, so that its refusal is not the caller's doing.
fn is_ordinary(sample: &Sample) -> bool {
    let is_within = |min: f64, max: f64| sample.number().is_some_and(|number| (min..=max).contains(&number));
    let is_whole = sample.json.bytes().all(|byte| byte.is_ascii_digit());
    match sample.setting {
        Setting::Temperature | Setting::Penalties => is_within(0.0, 1.0),
        Setting::TopP => is_within(0.01, 0.99),
        Setting::TopK => is_whole && is_within(1.0, 40.0),
        Setting::Seed => is_whole && is_within(1.0, i32::MAX.into()),
        _ => false,
    }
}

/// Makes one word of a number such as `8,192`.
fn without_separators(message: &str) -> String {
    let mut pieces = message.split(',');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let digits = piece.bytes().take_while(u8::is_ascii_digit).count();
        let is_inside = digits == 3 && text.ends_with(|letter: char| letter.is_ascii_digit());
        text + if is_inside { "" } else { "," } + piece
    })
}
