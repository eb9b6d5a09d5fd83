//! A picture's size, in the fields that a server has for it.

use tolmach_sdk::{Events, json};

use crate::options::ImageSize;

const ASPECT_RATIOS: [(f64, f64); 13] = [
    (1.0, 1.0),
    (3.0, 4.0),
    (4.0, 3.0),
    (2.0, 3.0),
    (3.0, 2.0),
    (9.0, 16.0),
    (16.0, 9.0),
    (1.0, 2.0),
    (2.0, 1.0),
    (9.0, 19.5),
    (19.5, 9.0),
    (9.0, 20.0),
    (20.0, 9.0),
];
/// A picture with more pixels is nearer to the resolution `2k` than to the usual `1k`.
const MAX_1K_PIXELS: u64 = 2 << 20;

impl ImageSize {
    /// The fields, as the text of an object.
    pub fn fields(self, (width, height): (u32, u32), out: &mut Events) -> String {
        json::object(|fields| match self {
            Self::Size => _ = fields.field("size", format!("{width}x{height}")),
            Self::Sides => _ = fields.field("width", width).field("height", height),
            Self::AspectRatio => {
                let ratio = nearest_ratio(f64::from(width) / f64::from(height));
                let is_large = u64::from(width) * u64::from(height) > MAX_1K_PIXELS;
                out.warn("changed-setting", format!("this vendor has no `size`, so it got the aspect ratio {ratio}"));
                fields.field("aspect_ratio", ratio).field("resolution", is_large.then_some("2k"));
            }
        })
    }
}

fn nearest_ratio(wanted: f64) -> String {
    let distance = |(width, height): (f64, f64)| (width / height / wanted).ln().abs();
    let nearer = |best, next| if distance(next) < distance(best) { next } else { best };
    let (width, height) = ASPECT_RATIOS.into_iter().fold(ASPECT_RATIOS[0], nearer);
    format!("{width}:{height}")
}
