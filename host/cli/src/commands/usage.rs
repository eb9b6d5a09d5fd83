//! `tolmach usage`

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use tolmach::server::store::{self, Date, UsageRow};

use super::serve::store::location;
use crate::{
    output::{Output, terminal},
    setup::ConfigArguments,
};

const COLUMNS: [&str; 8] = ["day", "key", "model", "requests", "input_tokens", "cached_tokens", "output_tokens", "usd"];

#[derive(clap::Args)]
pub struct Usage {
    /// The first day, in UTC [default: the first of the last day's month]
    #[arg(long, value_name = "YYYY-MM-DD")]
    from: Option<Date>,
    /// The last day [default: today]
    #[arg(long, value_name = "YYYY-MM-DD")]
    to: Option<Date>,
    /// Only the key of this name
    #[arg(long, value_name = "NAME")]
    key: Option<String>,
    /// What gets a row of its own; the rest is added up
    #[arg(long, value_delimiter = ',', default_value = "day,key,model")]
    by: Vec<Group>,
    /// Print a JSON array
    #[arg(long)]
    pub json: bool,
    /// Print CSV that is safe to open in a spreadsheet
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    #[command(flatten)]
    config: ConfigArguments,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Group {
    Day,
    Key,
    Model,
}

/// What a line is about. What has been added up is absent.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Subject {
    day: Option<Date>,
    key: Option<String>,
    model: Option<String>,
}

#[derive(Default, Serialize)]
struct Totals {
    requests: u64,
    input_tokens: u64,
    cached_tokens: u64,
    output_tokens: u64,
    usd: f64,
}

#[derive(Serialize)]
struct Line {
    #[serde(flatten)]
    subject: Subject,
    #[serde(flatten)]
    totals: Totals,
}

impl Usage {
    pub async fn run(self) -> Result<()> {
        let to = self.to.unwrap_or_else(store::today);
        let from = self.from.unwrap_or_else(|| to.first_of_month());
        ensure!(from <= to, "the first day, {from}, is after the last, {to}");
        let location = location(&self.config.file()?)?.context("there is no home folder; set `server.store`")?;
        let mut rows = store::read_usage(&location, from..=to).await?;
        rows.retain(|row| self.key.as_ref().is_none_or(|name| row.key == *name));

        let lines = grouped(&rows, &self.by);
        let mut output = Output::new();
        if self.json {
            output.json(&lines)?;
        } else if self.csv {
            output.text(&csv(&lines)?);
        } else if lines.is_empty() {
            terminal::tell("note", format_args!("{location} has no usage from {from} to {to}"));
        } else {
            output.table(&table(&lines, &grouped(&rows, &[])));
        }
        output.flush().await
    }
}

fn grouped(rows: &[UsageRow], by: &[Group]) -> Vec<Line> {
    let mut groups = BTreeMap::<Subject, Totals>::new();
    for row in rows {
        let subject = Subject {
            day: by.contains(&Group::Day).then_some(row.day),
            key: by.contains(&Group::Key).then(|| row.key.clone()),
            model: by.contains(&Group::Model).then(|| row.model.clone()),
        };
        groups.entry(subject).or_default().add(row);
    }
    groups.into_iter().map(|(subject, totals)| Line { subject, totals }).collect()
}

impl Totals {
    fn add(&mut self, row: &UsageRow) {
        self.requests = self.requests.saturating_add(row.requests);
        self.input_tokens = self.input_tokens.saturating_add(row.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(row.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(row.output_tokens);
        // Rounded, so that 0.1 and 0.2 make 0.3.
        self.usd = ((self.usd + row.usd) * 1e9).round() / 1e9;
    }
}

impl Line {
    fn cells(&self) -> [String; 8] {
        let Self { subject, totals } = self;
        [
            subject.day.map(|day| day.to_string()).unwrap_or_default(),
            subject.key.clone().unwrap_or_default(),
            subject.model.clone().unwrap_or_default(),
            totals.requests.to_string(),
            totals.input_tokens.to_string(),
            totals.cached_tokens.to_string(),
            totals.output_tokens.to_string(),
            format!("{:.6}", totals.usd),
        ]
    }
}

fn table(lines: &[Line], total: &[Line]) -> Vec<[String; 8]> {
    let total = total.iter().map(Line::cells).map(|mut cells| {
        cells[0] = "total".into();
        cells
    });
    [COLUMNS.map(String::from)].into_iter().chain(lines.iter().map(Line::cells)).chain(total).collect()
}

fn csv(lines: &[Line]) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(COLUMNS)?;
    for line in lines {
        writer.write_record(line.cells().map(|cell| inert(&cell)))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// Clients choose models' names, and a spreadsheet runs a cell that begins like a formula. In many countries it also
/// begins a cell at a semicolon.
fn inert(cell: &str) -> String {
    let cell = cell.replace(char::is_control, " ");
    let part = |text: &str| {
        let is_formula =
            text.trim_start_matches(|it: char| it.is_whitespace() || it == '"').starts_with(['=', '+', '-', '@']);
        if is_formula { format!("'{text}") } else { text.to_owned() }
    };
    cell.split(';').map(part).collect::<Vec<_>>().join(";")
}

#[cfg(test)]
mod tests {
    use super::inert;

    #[test]
    fn no_cell_begins_like_a_formula() {
        for (cell, written) in [("=1+1", "'=1+1"), ("\t@A1", "' @A1"), ("p/a;-2", "p/a;'-2"), ("p/gpt-5", "p/gpt-5")] {
            assert_eq!(inert(cell), written);
        }
    }
}
