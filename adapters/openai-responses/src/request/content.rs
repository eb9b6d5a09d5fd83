//! Media in a message or in a tool's output.

use tolmach_sdk::{
    Config, Error, Media, MediaSource, Result,
    json::{DataUrl, Joined, Object},
};

pub fn write_media(part: &mut Object, media: &Media, config: &Config) -> Result<()> {
    part.merge_extra(&media.extra, config);
    if let Some(text) = media.as_text() {
        part.field("type", "input_text")
            .field("text", Joined(media.name.as_deref().into_iter().chain([text]), ":\n\n"));
        return Ok(());
    }
    if let MediaSource::Custom(file) = &media.source {
        part.merge(&file.data);
    }
    let (bytes_field, url_field) = match media.family() {
        family @ ("audio" | "video") => return Err(Error::unsupported(format!("this wire takes no {family}"))),
        "image" => {
            part.field("type", "input_image").field("detail", "auto");
            ("image_url", "image_url")
        }
        _ => {
            let uploaded = matches!(media.source, MediaSource::Bytes(_));
            part.field("type", "input_file").field("filename", uploaded.then(|| media.file_name()));
            ("file_data", "file_url")
        }
    };
    match &media.source {
        MediaSource::Bytes(bytes) => _ = part.field(bytes_field, DataUrl(media.exact_type(), bytes)),
        MediaSource::Url(url) => _ = part.field(url_field, url),
        MediaSource::Custom(_) => {}
    }
    Ok(())
}
