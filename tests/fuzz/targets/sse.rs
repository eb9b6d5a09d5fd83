//! Any way of cutting a body gives the same frames.
#![no_main]

use tolmach_sdk::{
    testing::{Harness, Reply, prompt},
    *,
};

#[derive(Default, serde::Deserialize)]
struct Frames {}

impl Adapter for Frames {
    const KIND: &str = "frames";

    fn describe(&self, _: &Config) -> Description {
        Description::new("0")
    }
}

impl Text for Frames {
    fn generate(self, config: Config, _: TextRequest, _: &mut Events) -> Result<Job> {
        Ok(Job::exchange(config.get("/"), self))
    }
}

impl Decoder for Frames {
    fn frame(&mut self, frame: Frame, out: &mut Events) -> Result<()> {
        out.text(&format!("{frame:?}"));
        Ok(())
    }

    fn whole(&mut self, body: &str, out: &mut Events) -> Result<()> {
        out.text(&format!("{body:?}"));
        Ok(())
    }
}

libfuzzer_sys::fuzz_target!(|input: (u8, &[u8])| {
    let (size, body) = input;
    let frames = |reply| Harness::<Frames>::new([reply]).generate(prompt("")).text();
    assert_eq!(frames(Reply::new(200, body)), frames(Reply::new(200, body).in_reads_of(usize::from(size % 16) + 1)));
});
