//! What commands write.

pub mod capture;
pub mod file;
pub mod progress;
pub mod terminal;

use std::io::{self, IsTerminal};

use anyhow::Result;
use serde::Serialize;
use tokio::io::AsyncWriteExt;

/// Standard output. What goes to a terminal can't drive it, and what goes to a pipe or a file is untouched.
pub struct Output {
    stdout: tokio::io::Stdout,
    is_terminal: bool,
    pending: Vec<u8>,
    /// Whether the last thing written left its line unfinished.
    mid_line: bool,
}

impl Output {
    pub fn new() -> Self {
        Self {
            stdout: tokio::io::stdout(),
            is_terminal: io::stdout().is_terminal(),
            pending: Vec::new(),
            mid_line: false,
        }
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        let text = if self.is_terminal { terminal::escape_controls(text) } else { text.into() };
        self.pending.extend_from_slice(text.as_bytes());
        self.mid_line = text.chars().next_back().map_or(self.mid_line, |last| last != '\n');
        self
    }

    /// Adds a line of its own.
    pub fn line(&mut self, line: &str) -> &mut Self {
        self.finish_line().text(line).text("\n")
    }

    pub fn finish_line(&mut self) -> &mut Self {
        if self.mid_line { self.text("\n") } else { self }
    }

    /// Adds a value as one line of JSON.
    pub fn json(&mut self, value: &impl Serialize) -> Result<&mut Self> {
        Ok(self.line(&serde_json::to_string(value)?))
    }

    /// Adds rows with their columns aligned.
    pub fn table<const COLUMNS: usize>(&mut self, rows: &[[String; COLUMNS]]) -> &mut Self {
        let widths: [usize; COLUMNS] =
            std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(60));
        for row in rows {
            let cells = row.iter().zip(widths).map(|(cell, width)| format!("{:width$}  ", cell.replace('\n', " ")));
            self.line(cells.collect::<String>().trim_end());
        }
        self
    }

    /// On a terminal, finishes the line, so that what follows doesn't run into it.
    pub fn settle(&mut self) -> &mut Self {
        if self.is_terminal { self.finish_line() } else { self }
    }

    /// Writes what has been added, in one go.
    pub async fn flush(&mut self) -> Result<()> {
        if !self.pending.is_empty() {
            self.stdout.write_all(&self.pending).await?;
            self.stdout.flush().await?;
            self.pending.clear();
        }
        Ok(())
    }
}
