//! Image jobs.

use serde::Deserialize;
use tolmach_sdk::{
    Config, Error, ErrorCode, Events, FinishReason, Image, ImageRequest, Job, MediaSource, Result,
    json::{Base64, Object, Str},
    media,
};

use crate::{
    Horde,
    queue::{self, Paths},
};

/// The status holds the pictures, and may be asked for only ten times a minute, so another path is polled.
const PATHS: Paths = Paths { submit: "/v2/generate/async", poll: "/v2/generate/check", status: "/v2/generate/status" };

impl Image for Horde {
    fn draw(self, config: Config, mut request: ImageRequest, out: &mut Events) -> Result<Job> {
        let other_format = request.format.as_ref().is_some_and(|format| format != "webp");
        out.ignore([("quality", request.quality.is_some()), ("format", other_format)]);
        let fit = |side: u32| (side.clamp(64, 3072) + 32) / 64 * 64;
        let asked = request.size;
        request.size = asked.map(|(width, height)| (fit(width), fit(height)));
        if let Some((width, height)) = request.size.filter(|_| request.size != asked) {
            let message = format!("`size` became {width}x{height}: the vendor's sides are multiples of 64");
            out.warn("changed-setting", message);
        }
        Ok(queue::job(config, &PATHS, request, write, self.poll_ms, decode))
    }
}

fn write(body: &mut Object, request: &ImageRequest) -> Result<()> {
    // Without `r2` the pictures come as bytes, rather than as links that soon expire.
    body.field("prompt", &request.prompt).field("models", request.model.as_slice()).field("r2", false);
    match request.inputs.iter().map(|input| &input.source).collect::<Vec<_>>()[..] {
        [] => {}
        [MediaSource::Bytes(bytes)] => _ = body.field("source_image", Base64(bytes)),
        [MediaSource::Url(url)] => _ = body.field("source_image", url),
        _ => return Err(Error::unsupported("this vendor works from one picture, given as bytes or a URL")),
    }
    let (width, height) = request.size.unzip();
    let mut params = body.object("params");
    params.field("n", request.count).field("width", width).field("height", height);
    params.field("seed", request.seed.map(|seed| seed.to_string()));
    // With one seed and no step between them, all pictures would be the same.
    params.field("seed_variation", (request.seed.is_some() && request.count > Some(1)).then_some(1));
    Ok(())
}

#[derive(Deserialize)]
struct Picture<'a> {
    #[serde(borrow)]
    img: Str<'a>,
    model: Option<Str<'a>>,
    /// The picture is then a notice that says so.
    censored: Option<bool>,
    state: Option<Str<'a>>,
}

impl Picture<'_> {
    fn is_censored(&self) -> bool {
        self.censored == Some(true) || queue::is_censored(self.state.as_deref())
    }
}

fn decode(status: &str, out: &mut Events) -> Result<()> {
    let pictures: Vec<Picture> = queue::generations(status)?;
    let (censored, pictures): (Vec<_>, _) = pictures.into_iter().partition(Picture::is_censored);
    if pictures.is_empty() {
        let message = "a worker's filter withheld the picture";
        return Err(Error::new(ErrorCode::ContentFilter, message).vendor_code("censored"));
    }
    for picture in pictures {
        out.start(picture.model.as_deref(), None);
        if picture.img.starts_with("https://") {
            out.media_url("image/webp", &picture.img)?;
        } else {
            let bytes = media::decode_base64(&picture.img)?;
            // The vendor writes `N/A` for a picture that it has lost, which is base64 too.
            let media_type =
                media::sniff(&bytes).ok_or_else(|| Error::bad_response("the vendor's result is no picture"))?;
            out.media(media_type, bytes, None);
        }
    }
    match censored.len() {
        0 => out.finish(FinishReason::Stop, None),
        count => {
            out.warn("vendor-notice", format!("a worker's filter withheld {count} of the pictures"));
            out.finish(FinishReason::ContentFilter, Some("censored"))
        }
    };
    Ok(())
}
