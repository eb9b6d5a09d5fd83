//! `POST /images/generations`, and `POST /images/edits` when there are pictures to start from.

use std::mem;

use serde::Deserialize;
use tolmach_sdk::{
    Config, Error, Events, Image, ImageRequest, Job, Media, MediaSource, Result, VendorError,
    http::{Form, Request},
    json::{self, DataUrl, Object, RawValue, Str},
    media, openai,
};

use crate::OpenAi;

impl Image for OpenAi {
    fn draw(self, config: Config, request: ImageRequest, out: &mut Events) -> Result<Job> {
        out.ignore([("seed", request.seed.is_some())]);
        let http = if request.inputs.is_empty() || self.json_edits {
            let size = request.size.map(|size| self.image_size.fields(size, out));
            as_json(&config, &request, size.as_deref().unwrap_or("{}"))
        } else {
            as_form(&config, request)
        };
        Ok(Job::whole(self.addressed(http?), decode))
    }
}

/// `size` is the text of an object.
fn as_json(config: &Config, request: &ImageRequest, size: &str) -> Result<Request> {
    let body = config.json(request, |body| {
        body.field("model", &request.model)
            .field("prompt", &request.prompt)
            .field("n", request.count)
            .field("quality", &request.quality)
            .field("output_format", &request.format);
        body.fields(json::fields(size).unwrap_or_default());
        match &request.inputs[..] {
            [] => Ok(()),
            [input] => write_input(&mut body.object("image"), input),
            inputs => {
                let mut images = body.array("images");
                inputs.iter().try_for_each(|input| write_input(&mut images.object(), input))
            }
        }
    })?;
    Ok(config.post(if request.inputs.is_empty() { "/images/generations" } else { "/images/edits" }, body))
}

fn write_input(image: &mut Object, input: &Media) -> Result<()> {
    image.field("type", "image_url");
    match &input.source {
        MediaSource::Bytes(bytes) => image.field("url", DataUrl(input.essence(), bytes)),
        MediaSource::Url(url) => image.field("url", url),
        MediaSource::Custom(_) => return Err(Error::unsupported("this vendor takes a picture as bytes or a URL")),
    };
    Ok(())
}

fn as_form(config: &Config, mut request: ImageRequest) -> Result<Request> {
    let size = request.size.map(|(width, height)| format!("{width}x{height}"));
    let mask = request.take_mask();
    let inputs = mem::take(&mut request.inputs);
    let mut form = Form::default();
    form.text("model", request.model.as_ref())
        .text("prompt", Some(&request.prompt))
        .text("n", request.count)
        .text("size", size)
        .text("quality", request.quality.as_ref())
        .text("output_format", request.format.as_ref())
        .vendor_fields(config, &request)?;
    let name = if inputs.len() == 1 { "image" } else { "image[]" };
    for input in inputs {
        form.media(name, input)?;
    }
    if let Some(mask) = mask {
        form.media("mask", mask)?;
    }
    Ok(config.post("/images/edits", form.into()))
}

#[derive(Deserialize)]
struct Pictures<'a> {
    #[serde(borrow)]
    data: Vec<Picture<'a>>,
    model: Option<Str<'a>>,
    output_format: Option<Str<'a>>,
    usage: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Picture<'a> {
    #[serde(borrow)]
    b64_json: Option<Str<'a>>,
    url: Option<Str<'a>>,
    #[serde(alias = "media_type")]
    mime_type: Option<Str<'a>>,
}

fn decode(body: &str, out: &mut Events) -> Result<()> {
    let pictures: Pictures = json::parse(body)?;
    let no_picture = || VendorError::or_bad_response(body, "the vendor's answer has no picture");
    pictures.data.first().ok_or_else(no_picture)?;
    out.start(pictures.model.as_deref(), None);
    out.usage(pictures.usage.map(openai::usage).unwrap_or_default());
    let format = pictures.output_format.and_then(|format| media::type_of_format(&format));
    for picture in pictures.data {
        let said = picture.mime_type.as_deref().or(format).unwrap_or("image/*");
        match [picture.b64_json, picture.url].map(|text| text.filter(|text| !text.is_empty())) {
            [Some(base64), _] => {
                let bytes = media::decode_base64(media::split_data_url(&base64).map_or(&base64, |(_, data)| data))?;
                out.media(media::sniff(&bytes).unwrap_or(said), bytes, None);
            }
            [None, Some(url)] => out.media_url(said, &url)?,
            [None, None] => return Err(no_picture()),
        }
    }
    Ok(())
}
