//! `tolmach rerank`

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use tolmach::{Answer, Job, Ranked, RerankRequest, Usage, VendorsOwn, Warning};

use crate::{
    input,
    output::Output,
    session::{CallArguments, Session},
};

#[derive(clap::Args)]
pub struct Rerank {
    /// What to look for
    query: String,
    /// The documents [default: each line that is piped in]
    #[arg(value_name = "DOCUMENT")]
    documents: Vec<String>,
    #[command(flatten)]
    call: CallArguments,
    /// Take the documents for paths, and rank the files' texts
    #[arg(long)]
    files: bool,
    /// Print only the best N
    #[arg(short = 'n', long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    top_n: Option<u32>,
    /// Print one JSON object, with each document's index
    #[arg(long)]
    pub json: bool,
}

#[derive(Serialize)]
struct Summary<'a> {
    provider: &'a str,
    model: Option<&'a str>,
    results: Vec<Row<'a>>,
    #[serde(flatten)]
    vendors_own: VendorsOwn<'a>,
    usage: &'a Usage,
    cost_usd: Option<f64>,
    warnings: &'a [Warning],
}

#[derive(Serialize)]
struct Row<'a> {
    index: usize,
    score: f64,
    /// As it was given: a text or a path.
    document: &'a str,
}

impl Rerank {
    pub async fn run(self) -> Result<()> {
        // A blank is no document, but it keeps its place, so that an index is still that of a line.
        let given = input::texts_or_lines(self.documents, "document")?;
        let given: Vec<_> = given.into_iter().enumerate().filter(|(_, text)| !text.trim().is_empty()).collect();
        let most = RerankRequest::MAX_DOCUMENTS;
        ensure!(given.len() <= most, "there are {} documents, and a request takes at most {most}", given.len());
        let read = |(_, text): &(usize, String)| match self.files {
            true => input::text(text.as_ref()),
            false => Ok(text.clone()),
        };
        let documents = given.iter().map(read).collect::<Result<Vec<_>>>()?;
        let request = RerankRequest { top_n: self.top_n, ..RerankRequest::new(self.query, documents) };
        let rerank = async |session: &mut Session<'_>| {
            let answer = session.start(Job::Rerank(request)).answer().await?;
            print(&answer, &given, self.json).await
        };
        self.call.session(rerank).await
    }
}

async fn print(answer: &Answer, given: &[(usize, String)], as_json: bool) -> Result<()> {
    let row = |&Ranked { index, score }: &Ranked| {
        given.get(index).map(|(index, document)| Row { index: *index, score, document })
    };
    let results: Option<Vec<_>> = answer.ranking.iter().map(row).collect();
    let results = results.context("the provider ranked a document that it was not given")?;
    let mut output = Output::new();
    if as_json {
        let Answer { provider, model, usage, warnings, .. } = answer;
        let cost_usd = answer.cost_usd();
        let vendors_own = answer.vendors_own();
        output.json(&Summary { provider, model: model.as_deref(), results, vendors_own, usage, cost_usd, warnings })?;
    } else {
        for Row { score, document, .. } in results {
            output.line(&format!("{score:.6}\t{}", document.replace(['\n', '\r'], " ")));
        }
    }
    output.flush().await
}
