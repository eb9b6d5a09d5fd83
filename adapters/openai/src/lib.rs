//! OpenAI's Chat Completions, speech, transcription, images and embeddings, and the many servers that copy them.
//!
//! Answers are read alike from every server. Requests differ, and those differences are [options](OpenAi).

mod audio;
mod chat;
mod embedding;
mod image;
mod image_size;
mod options;
mod relay;
mod rerank;
#[cfg(test)]
mod tests;

pub use options::OpenAi;
use tolmach_sdk::{
    Adapter, Auth, Config, Description, Model, Models, Problem, Result, export,
    http::{Io, Request},
    json, openai,
};

export!(OpenAi: text, models, speech, transcription, image, embedding, rerank, relay);

const JOBS: [&str; 7] = ["text", "models", "speech", "transcription", "image", "embedding", "rerank"];

impl Adapter for OpenAi {
    const KIND: &str = "openai";

    fn describe(&self, _: &Config) -> Description {
        let usual = options::CAPABILITIES.into_iter().filter(|&name| !self.lacks.iter().any(|lacked| lacked == name));
        let mut description = Description::new(env!("CARGO_PKG_VERSION"))
            .options::<Self>()
            .capabilities(usual.filter(|name| self.has_use_for(name)))
            .capabilities(self.has.iter().map(String::as_str))
            .capabilities(self.prefill.is_some().then_some("prefill"))
            .capabilities(self.cache_hints.then_some("cache-hints"))
            .capabilities(self.video_input.then_some("video-input"))
            .capabilities([self.schemas.capability()])
            .relays(relay::ENDPOINTS)
            .base_url("https://api.openai.com/v1")
            .auth(Auth::bearer())
            .header("openai-organization")
            .header("openai-project")
            .route("text", "POST /chat/completions")
            .route("models", "GET /models")
            .route("speech", "POST /audio/speech")
            .route("transcription", "POST /audio/transcriptions")
            .route("image", "POST /images/generations")
            .route("image", "POST /images/edits")
            .route("embedding", "POST /embeddings")
            .route("rerank", "POST /rerank");
        if let Some(path) = &self.prefill_path {
            description = description.route("text", &format!("POST {path}"));
        }
        let of_openai = || JOBS.into_iter().filter(|job| *job != "rerank").map(Into::into).collect();
        description.jobs = self.jobs.clone().unwrap_or_else(of_openai);
        description.asks.routes.retain(|(job, _)| description.jobs.contains(job));
        description
    }

    fn validate(&self, _: &Config) -> Vec<Problem> {
        let mut problems = Vec::new();
        let mut check = |option: &str, fine: bool, message: &str| {
            problems.extend((!fine).then(|| Problem::new(format!("options.{option}"), message)));
        };
        let lists = [
            ("jobs", self.jobs.as_deref().unwrap_or_default(), &JOBS[..]),
            ("lacks", &self.lacks, &options::CAPABILITIES),
            ("has", &self.has, &options::SAMPLERS),
            ("ignore", &self.ignore, &chat::SETTINGS),
        ];
        for (option, given, known) in lists {
            for word in given {
                check(option, known.contains(&word.as_str()), &format!("`{word}` is not one of {}", known.join(", ")));
            }
        }
        check("jobs", self.jobs.as_ref().is_none_or(|jobs| !jobs.is_empty()), "must name a job");
        check("body", self.body.as_ref().is_none_or(|body| json::fields(body.get()).is_some()), "must be a mapping");
        check("prefill_path", self.prefill_path.as_ref().is_none_or(|path| path.starts_with('/')), "must start with /");
        problems
    }
}

impl Models for OpenAi {
    fn list_models(self, config: Config, io: &mut Io) -> Result<Vec<Model>> {
        io.pages(|_| self.addressed(config.get("/models")), openai::model_page)
    }
}

impl OpenAi {
    /// Whether the server has the job that a capability is for, in the form that has it.
    fn has_use_for(&self, capability: &str) -> bool {
        let has_job = |name: &str| self.jobs.as_ref().is_none_or(|jobs| jobs.iter().any(|job| job == name));
        match capability {
            "image-mask" => has_job("image") && !self.json_edits,
            "word-timestamps" => has_job("transcription"),
            _ => true,
        }
    }

    fn addressed(&self, request: Request) -> Request {
        openai::addressed(request, &self.api_version, &self.organization, &self.project)
    }
}
