//! `POST /v1/images/generations` and `POST /v1/images/edits`.

use tolmach_core::{Error, ErrorCode, FinishReason, ImageRequest, Job, Media, MediaSource, Result};

use super::{FormField, WIRE, form, has_bytes_or_url, settings, token_counts};
use crate::{
    Call, Context,
    call::Target,
    read::{self, Fields, Text, invalid, object, required, unsupported},
    reply::{Form, Turn, Wire, unusable},
    write::{self, Base64, Entries, Record, record},
};

object! {
    struct Body<'a> {
        model: String,
        prompt: String,
        n: u32,
        size: Text<'a>,
        quality: String,
        output_format: String,
        response_format: Text<'a>,
        seed: i64,
        stream: bool,
        partial_images: u32,
    }
}

/// Reads a request to `POST /v1/images/generations`.
pub fn images(body: &[u8], context: &Context) -> Result<Call> {
    let mut body: Body = read::body(body)?;
    let target = Target::new(context, WIRE, body.model.take())?;
    draw(body, Vec::new(), None, target)
}

/// Reads a request to `POST /v1/images/edits` that is JSON, and so has its pictures as URLs or ids.
pub fn image_edits(body: &[u8], context: &Context) -> Result<Call> {
    let mut body: Body = read::body(body)?;
    let mut target = Target::new(context, WIRE, body.model.take())?;
    let mut picture = |mut fields: Fields| -> Result<Media> {
        let media = settings::image(&mut fields, "image_url", &target)?;
        target.discard("images[].", &fields);
        Ok(media)
    };
    let inputs = read::non_empty(body.rest.need::<Vec<Fields>>("images")?, "images")?;
    let inputs = inputs.into_iter().map(&mut picture).collect::<Result<_>>()?;
    let mask = body.rest.take("mask")?.map(picture).transpose()?;
    draw(body, inputs, mask, target)
}

/// Reads a request to `POST /v1/images/edits` that is a form.
pub fn image_edits_form(mut fields: Vec<FormField>, context: &Context) -> Result<Call> {
    let mut take = |names: &[&str]| -> Vec<Media> {
        fields.extract_if(.., |field| names.contains(&field.name.as_str())).map(form::image).collect()
    };
    let inputs = take(&["image", "image[]"]);
    let mask = take(&["mask"]).pop();
    required(inputs.first(), "image")?;
    if let Some(other) = fields.iter().find(|field| field.file_name.is_some()) {
        return Err(unsupported(format_args!("the file `{}` needs a provider of OpenAI's API", other.name)));
    }
    let settings = form::as_json(&fields, &["n", "seed", "stream", "partial_images"])?;
    let mut body: Body = read::body(settings.get().as_bytes())?;
    let target = Target::new(context, WIRE, body.model.take())?;
    draw(body, inputs, mask, target)
}

fn draw(mut body: Body, inputs: Vec<Media>, mask: Option<Media>, mut target: Target) -> Result<Call> {
    let prompt = required(body.prompt, "prompt")?;
    let last_event = if inputs.is_empty() { "image_generation.completed" } else { "image_edit.completed" };
    if body.response_format.as_deref().is_some_and(|format| format != "b64_json") {
        target.ignore("response_format", "this server keeps no files, so pictures come as the provider gives them");
    }
    if body.partial_images.is_some_and(|count| count > 0) {
        target.ignore("partial_images", "only finished pictures are sent");
    }
    let request = ImageRequest {
        inputs,
        mask,
        count: body.n,
        size: body.size.as_deref().filter(|size| *size != "auto").map(size).transpose()?,
        quality: body.quality.filter(|quality| quality != "auto"),
        format: body.output_format,
        seed: body.seed,
        extra: target.forward(&mut body.rest)?,
        ..ImageRequest::new(prompt)
    };
    let form = if body.stream == Some(true) { Form::stream(Events { name: last_event }) } else { Form::json(whole) };
    Ok(target.call(Job::Image(request), None, form))
}

fn size(text: &str) -> Result<(u32, u32)> {
    let size = text.split_once('x').and_then(|(width, height)| Some((width.parse().ok()?, height.parse().ok()?)));
    size.ok_or_else(|| invalid("`size` must be `auto` or like `1024x1024`"))
}

fn whole(turn: &mut Turn, out: &mut Vec<u8>) -> Result<()> {
    let pictures = pictures(turn)?;
    let data: Vec<_> = pictures.iter().map(|picture| content(picture)).collect();
    write::json(out, &record! { "created": turn.stamp.unix_seconds, "data": data, ..about(turn, pictures[0]) });
    Ok(())
}

struct Events {
    name: &'static str,
}

impl Wire for Events {
    fn done(&mut self, turn: &mut Turn, out: &mut Vec<u8>) -> Result<()> {
        for picture in pictures(turn)? {
            let fields = record! { "created_at": turn.stamp.unix_seconds, ..content(picture), ..about(turn, picture) };
            write::event(out, self.name, fields);
        }
        Ok(())
    }
}

/// One picture at least.
fn pictures(turn: &Turn) -> Result<Vec<&Media>> {
    if !turn.answer.message.media().all(has_bytes_or_url) {
        return Err(unusable("the provider gave a picture with neither bytes nor a URL"));
    }
    let pictures = write::any(turn.answer.message.media().collect::<Vec<_>>());
    pictures.ok_or_else(|| match turn.answer.finish.reason {
        FinishReason::ContentFilter => Error::new(ErrorCode::ContentFilter, "the provider refused to draw this"),
        _ => unusable("the provider gave no picture"),
    })
}

fn content(picture: &Media) -> Record<impl Entries> {
    let (bytes, url) = match &picture.source {
        MediaSource::Bytes(bytes) => (Some(Base64(bytes)), None),
        MediaSource::Url(url) => (None, Some(url)),
        _ => (None, None),
    };
    record! { "b64_json"?: bytes, "url"?: url }
}

fn about<'a>(turn: &'a Turn, picture: &'a Media) -> Record<impl Entries> {
    record! {
        "output_format"?: picture.media_type.strip_prefix("image/").filter(|format| *format != "*"),
        "usage"?: token_counts(&turn.answer.usage),
        ..turn.notes(),
    }
}
