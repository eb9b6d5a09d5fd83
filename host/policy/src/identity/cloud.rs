//! The clouds whose identity a machine may have, and the origins that are their own.

use std::fmt;

use crate::Origin;

/// A cloud that gives tokens to the machine or its user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cloud {
    /// AWS's default chain.
    Aws,
    /// Microsoft Entra ID.
    Entra,
    /// Google's application default credentials.
    Google,
}

impl Cloud {
    /// Whether an origin is one of its services for models.
    ///
    /// A cloud's domain is not enough: anyone can have a bucket or a server under `amazonaws.com`, `googleapis.com`
    /// or `azure.com`, and read what is sent there.
    pub fn owns(self, origin: &Origin) -> bool {
        let labels: Vec<_> = origin.host().split('.').collect();
        let is_own = match (self, labels.as_slice()) {
            (
                Self::Aws,
                [service, region, "amazonaws", "com"]
                | [service, region, "amazonaws", "com", "cn"]
                | [service, region, "api", "aws"]
                | [_, service, region, "vpce", "amazonaws", "com"],
            ) => is_bedrock(service) && is_aws_region(region),
            (
                Self::Entra,
                [_, "openai" | "cognitiveservices", "azure", "com"]
                | [_, "services", "ai", "azure", "com"]
                | [_, "api", "cognitive", "microsoft", "com"],
            ) => true,
            (Self::Google, ["aiplatform", "googleapis", "com"] | ["aiplatform", _, "rep", "googleapis", "com"]) => true,
            (Self::Google, [service, "googleapis", "com"]) => service.ends_with("-aiplatform"),
            _ => false,
        };
        is_own && origin.is_secure() && origin.port() == 443
    }
}

fn is_bedrock(service: &str) -> bool {
    matches!(service.trim_end_matches("-fips"), "bedrock" | "bedrock-runtime")
}

/// Such as `eu-west-1`. S3 has names in the same place, such as `s3-us-west-2`, under which a label is a bucket.
fn is_aws_region(label: &str) -> bool {
    label.rsplit_once('-').is_some_and(|(area, number)| {
        area.contains('-')
            && area.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
            && number.parse::<u8>().is_ok()
    })
}

impl fmt::Display for Cloud {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Aws => "AWS",
            Self::Entra => "Entra",
            Self::Google => "Google",
        })
    }
}
