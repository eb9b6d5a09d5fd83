//! Takes a stranger's adapter from its review to an answer: `cargo run --example upload -- FILE PROMPT [FIELD=VALUE]...`
//!
//! Its key, if it needs one, is in `UPLOAD_KEY`.

use std::{env, error::Error, fs, sync::Arc};

use tolmach::{CompileHelper, Config, Host, KeySource, Request, Secret};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let helper = CompileHelper::this_program()?;
    let arguments = Vec::from_iter(env::args().skip(1));
    let [file, prompt, fields @ ..] = &arguments[..] else { return Err("give a component and a prompt".into()) };
    let posted: Option<Vec<_>> = fields.iter().map(|field| field.split_once('=')).collect();
    let posted = posted.ok_or("give each setting as FIELD=VALUE")?;
    let component = fs::read(file)?;
    let host = Host::builder().compile_helper(helper).build(Config::default()).await?;

    let review = host.examine_upload(component.clone()).await?;
    let approval = review.approve_usual();
    for permission in &review.permissions {
        let verdict = if approval.granted.contains(&permission.id) { "approved" } else { "declined" };
        eprintln!("{verdict}: {}", permission.summary);
    }

    let upload = host.load_upload(component, &approval).await?;
    let checked = upload.read_form(posted).await;
    if !checked.problems.is_empty() {
        checked.problems.iter().for_each(|problem| eprintln!("{problem}"));
        return Err("the settings are wrong".into());
    }

    let key = env::var("UPLOAD_KEY").ok().map(|key| Secret::new(&key)).transpose()?;
    let key = key.map(|key| Arc::new(key) as Arc<dyn KeySource>);
    let provider = upload.provider("upload", &checked.settings, key).await?;
    println!("{}", provider.generate(Request::prompt(prompt)).answer().await?.text());
    Ok(())
}
