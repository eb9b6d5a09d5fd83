//! Pictures from `generateContent`, one for each request.

use tolmach_sdk::{
    Config, Error, ErrorCode, Events, FinishReason, Image, ImageRequest, Job, JobRequest, Result, Usage,
    http::{Io, Request},
    json::{self, Object},
    media,
};

use crate::{
    Gemini,
    models::ModelName,
    wire::{Chunk, Part, write_media},
};

/// The host's default for the requests of one call.
const MAX_PICTURES: u32 = 8;
/// The shapes that every image model has.
const RATIOS: [(u32, u32); 10] = [(1, 1), (2, 3), (3, 2), (3, 4), (4, 3), (4, 5), (5, 4), (9, 16), (16, 9), (21, 9)];

impl Image for Gemini {
    fn draw(self, config: Config, mut request: ImageRequest, out: &mut Events) -> Result<Job> {
        out.ignore([("quality", request.quality.is_some())]);
        let mut left = request.count.unwrap_or(1);
        if !(1..=MAX_PICTURES).contains(&left) {
            return Err(Error::unsupported(format!("this adapter draws from 1 to {MAX_PICTURES} pictures in a call")));
        }
        let mut spent = Usage::default();
        Ok(Job::task(move |io: &mut Io, out: &mut Events| {
            let http = build(&config, &request, out)?;
            decode(&io.fetch(http)?, request.format.as_deref(), &mut spent, out)?;
            // The same seed would give the same picture.
            request.seed = request.seed.map(|seed| seed.wrapping_add(1));
            left -= 1;
            if left == 0 { out.done() } else { Ok(()) }
        }))
    }
}

fn build(config: &Config, request: &ImageRequest, out: &mut Events) -> Result<Request> {
    let model = ModelName::of(request)?;
    let body = config.json(request, |body| {
        write_prompt(&mut body.array("contents").object(), request);
        let mut settings = body.object("generationConfig");
        settings
            .field("responseModalities", &["TEXT", "IMAGE"][..])
            .field("seed", request.seed.map(|seed| seed as i32));
        if let Some((width, height)) = request.size {
            let (ratio, class) = nearest_shape(width, height);
            let class = class.filter(|_| request.model_facts().switch("image_size") != Some(false));
            out.warn("changed-setting", format!("this vendor has its own sizes: {width}x{height} became {ratio}"));
            settings.object("imageConfig").field("aspectRatio", ratio).field("imageSize", class);
        }
        Ok(())
    })?;
    Ok(config.post(&model.path("generateContent"), body))
}

fn write_prompt(content: &mut Object, request: &ImageRequest) {
    let mut parts = content.field("role", "user").array("parts");
    request.inputs.iter().for_each(|input| write_media(&mut parts.object(), input));
    parts.object().field("text", &request.prompt);
}

/// The aspect ratio, and the class of size where it is above the usual megapixel.
fn nearest_shape(width: u32, height: u32) -> (String, Option<&'static str>) {
    let slope = |(width, height): (u32, u32)| (f64::from(width) / f64::from(height)).ln();
    let distance = |ratio: &(u32, u32)| (slope(*ratio) - slope((width, height))).abs();
    let (across, down) = RATIOS.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or((1, 1));
    let class = match (u64::from(width) * u64::from(height)) >> 20 {
        0..2 => None,
        2..7 => Some("2K"),
        _ => Some("4K"),
    };
    (format!("{across}:{down}"), class)
}

fn decode(body: &str, format: Option<&str>, spent: &mut Usage, out: &mut Events) -> Result<()> {
    let chunk = Chunk::parse(body)?;
    out.start(chunk.model_version.as_deref(), chunk.response_id.as_deref());
    let usage = chunk.usage();
    let add =
        |sum: &mut Option<u64>, more: Option<u64>| *sum = sum.iter().copied().chain(more).reduce(u64::saturating_add);
    add(&mut spent.input_tokens, usage.input_tokens);
    add(&mut spent.output_tokens, usage.output_tokens);
    add(&mut spent.reasoning_tokens, usage.reasoning_tokens);
    out.usage(spent.clone());

    let unfinished = || Error::bad_response("the vendor's answer has no finished picture");
    let candidate = chunk.candidate()?.ok_or_else(unfinished)?;
    let (reason, word) = candidate.finish()?.ok_or_else(unfinished)?;
    let mut drawn = false;
    let mut said = String::new();
    for part in candidate.parts() {
        match json::parse(part)? {
            // The model's drafts are marked as thoughts.
            Part { thought: Some(true), .. } => {}
            Part { inline_data: Some(blob), .. } => {
                // A format can't be asked for, which matters only if another comes.
                out.ignore([("format", format.is_some_and(|it| media::type_of_format(it) != Some(&blob.mime_type)))]);
                out.media(&blob.mime_type, media::decode_base64(&blob.data)?, None);
                drawn = true;
            }
            Part { text, .. } => said.push_str(&text.unwrap_or_default()),
        }
    }
    if drawn {
        out.finish(reason, Some(word));
        Ok(())
    } else if reason == FinishReason::ContentFilter {
        Err(candidate.error(ErrorCode::ContentFilter, word))
    } else {
        Err(Error::invalid_request(format!("the model answered with no picture: {said:.300}")))
    }
}
