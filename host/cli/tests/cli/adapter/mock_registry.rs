//! A registry in memory, which can list referrers as Debian's can't.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU32, Ordering},
    },
};

use serde_json::{Value, json};
use tolmach::Digest;
use tolmach_mock::{MockVendor, Received, Reply};

/// Contents by their paths, such as `/v2/acme/manifests/1`.
type Stored = BTreeMap<String, Vec<u8>>;

static UPLOADS: AtomicU32 = AtomicU32::new(0);

pub struct MockRegistry {
    server: MockVendor,
    pub stored: Arc<Mutex<Stored>>,
}

impl MockRegistry {
    /// A request for referrers gets this status, and with 200 the list.
    pub fn start(referrers: u16) -> Self {
        let stored = Arc::<Mutex<Stored>>::default();
        let shared = stored.clone();
        let script = move |request: &Received| answer(request, &mut shared.lock().unwrap(), referrers);
        Self { server: tolmach_tests::vendor_on_a_thread(script), stored }
    }

    pub fn address(&self) -> String {
        self.server.address().to_string()
    }
}

fn answer(request: &Received, stored: &mut Stored, referrers: u16) -> Reply {
    let path = request.target.split('?').next().unwrap();
    let [name, kind, repository] = path.rsplitn(3, '/').collect::<Vec<_>>()[..] else { return Reply::status(404) };
    let digest_of = |content: &[u8]| format!("sha256:{}", Digest::of(content));
    match (request.method.as_str(), kind) {
        (_, "v2") => Reply::status(200),
        ("POST", "uploads") => {
            // Clients upload several blobs at once.
            let place = format!("{path}{}", UPLOADS.fetch_add(1, Ordering::Relaxed));
            Reply::status(202).header("location", &place)
        }
        ("PATCH", "uploads") => {
            stored.insert(path.into(), request.body.to_vec());
            Reply::status(202).header("location", path)
        }
        ("PUT", "uploads") => {
            let content = [stored.remove(path).unwrap_or_default(), request.body.to_vec()].concat();
            let place = format!("{repository}/{}", digest_of(&content));
            stored.insert(place.clone(), content);
            Reply::status(201).header("location", &place)
        }
        ("PUT", "manifests") => {
            stored.insert(format!("{repository}/manifests/{}", digest_of(&request.body)), request.body.to_vec());
            stored.insert(path.into(), request.body.to_vec());
            Reply::status(201).header("location", path)
        }
        (_, "referrers") if referrers != 200 => Reply::status(referrers),
        (_, "referrers") => {
            let entry = |content: &Vec<u8>| {
                let manifest =
                    serde_json::from_slice::<Value>(content).ok().filter(|it| it["subject"]["digest"] == name)?;
                let [media_type, artifact_type] = [&manifest["mediaType"], &manifest["artifactType"]];
                Some(
                    json!({"mediaType": media_type, "artifactType": artifact_type, "digest": digest_of(content), "size": content.len()}),
                )
            };
            let index = "application/vnd.oci.image.index.v1+json";
            let entries = Vec::from_iter(stored.values().filter_map(entry));
            let list = json!({"schemaVersion": 2, "mediaType": index, "manifests": entries});
            Reply::status(200).header("content-type", index).chunk(list.to_string())
        }
        _ => match stored.get(path) {
            Some(content) => {
                let manifest = serde_json::from_slice::<Value>(content).unwrap_or_default();
                Reply::status(200)
                    .header("content-type", manifest["mediaType"].as_str().unwrap_or("application/octet-stream"))
                    .header("content-length", &content.len().to_string())
                    .header("docker-content-digest", &digest_of(content))
                    .chunk(content.clone())
            }
            None => Reply::json(404, json!({"errors": [{"code": "MANIFEST_UNKNOWN"}]})),
        },
    }
}
