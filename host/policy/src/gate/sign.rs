//! AWS Signature Version 4.

use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::{
    http_request::{SignableBody, SignableRequest, SigningSettings, sign},
    sign::v4::SigningParams,
};
use http::{HeaderValue, header};
use sha2::{Digest, Sha256};

use super::{fault::Fault, steps::Outgoing};

/// Adds a signature for the request as it will be sent, if it needs one. The body may come in pieces.
pub fn sign_v4(request: &mut Outgoing, body: &[impl AsRef<[u8]>], now: SystemTime) -> Result<(), Fault> {
    let Outgoing { permit, method, headers, signing: Some((scope, key)), .. } = request else { return Ok(()) };
    let mut parts = key.expose().splitn(3, ':');
    let Some((id, secret)) = parts.next().zip(parts.next()) else {
        return Err(Fault::Signing(
            "the key must be ACCESS_KEY_ID:SECRET_ACCESS_KEY, with :SESSION_TOKEN if there is one",
        ));
    };
    let token = parts.next().filter(|token| !token.is_empty()).map(Into::into);
    let identity = Credentials::new(id, secret, token, None, "tolmach").into();
    let region = scope.region.as_deref().or_else(|| region_of(permit.origin.host()));
    let parameters = SigningParams::builder()
        .identity(&identity)
        .region(region.ok_or(Fault::Signing("the host names no region; set `auth.sigv4.region`"))?)
        .name(&scope.service)
        .time(now)
        .settings(SigningSettings::default())
        .build()
        .map_err(|_| Fault::Signing("its scope is incomplete"))?;

    let url = format!("{}{}", permit.origin, permit.target);
    // Browsers and some proxies replace this one.
    let lasting = headers.iter().filter(|(name, _)| *name != header::ACCEPT_ENCODING);
    let readable = lasting.filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
    let hash = body.iter().fold(Sha256::new(), Digest::chain_update).finalize();
    let body = SignableBody::Precomputed(hex::encode(hash));
    // The library logs what it signs, which would put the access key's id in a trace.
    let signed = tracing::dispatcher::with_default(&tracing::Dispatch::none(), || {
        sign(SignableRequest::new(method.as_str(), url, readable, body)?, &parameters.into())
    });
    let (instructions, _) = signed.map_err(|_| Fault::Signing("its URL or headers are not valid"))?.into_parts();
    for header in instructions.into_parts().0 {
        let mut value = HeaderValue::from_str(header.value()).map_err(|_| Fault::Signing("the key is not valid"))?;
        value.set_sensitive(true);
        headers.insert(header.name(), value);
    }
    Ok(())
}

/// The label of `bedrock-runtime.eu-west-1.amazonaws.com`, or of a private endpoint, that has a region's shape.
fn region_of(host: &str) -> Option<&str> {
    host.rsplit('.')
        .find(|label| label.matches('-').count() >= 2 && label.ends_with(|last: char| last.is_ascii_digit()))
}
