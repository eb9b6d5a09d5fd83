//! The parts of a message's `content`.

use tolmach_core::{Body, Part, Result};

use crate::{
    cache,
    call::Target,
    openai::settings,
    read::{Fields, Text, TextOr, invalid, media, object, required, unsupported},
};

object! {
    pub struct Piece<'a> {
        r#type: Text<'a>,
        text: String,
    }
}

pub fn part(mut piece: Piece, target: &mut Target) -> Result<Part> {
    let fields = &mut piece.rest;
    let body: Body = match &*required(piece.r#type, "content[].type")? {
        "text" => required(piece.text.take(), "text")?.into(),
        "refusal" => fields.need::<String>("refusal")?.into(),
        "image_url" => match fields.need("image_url")? {
            TextOr::Text(url) => media::from_url(&url, "image/*")?.into(),
            TextOr::Other(mut image) => {
                let media = settings::image(&mut image, "url", target)?;
                target.discard("image_url.", &image);
                media.into()
            }
        },
        "input_audio" => {
            let mut audio: Fields = fields.need("input_audio")?;
            let Some(media_type) = media::audio_type(&audio.need::<Text>("format")?) else {
                return Err(invalid("`input_audio.format` must be such as `wav` or `mp3`"));
            };
            let media = media::from_base64(media_type, &audio.need::<Text>("data")?)?;
            target.discard("input_audio.", &audio);
            media.into()
        }
        "file" => {
            let mut file = fields.need("file")?;
            let media = settings::file(&mut file, target)?;
            target.discard("file.", &file);
            media.into()
        }
        other => return Err(unsupported(format_args!("content of type `{other}` is not supported"))),
    };
    if piece.text.is_some_and(|text| !text.is_empty()) {
        target.ignore("messages[].content[].text", "only a part of type `text` has one");
    }
    let cache = cache::take_mark(fields, target)?;
    target.discard("messages[].content[].", fields);
    Ok(Part { cache, ..body.into() })
}
