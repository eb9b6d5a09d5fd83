//! Each cloud's chain, in the program, against token servers on loopback. `make test-identity` runs these.
//!
//! Every metadata service is pointed at a mock, and the tests run only where there is no network but loopback.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    process::Stdio,
    sync::atomic::{AtomicUsize, Ordering},
};

use aws_lc_rs::{
    encoding::AsDer,
    rsa::KeySize,
    signature::{KeyPair, RSA_PKCS1_2048_8192_SHA256, RsaKeyPair, UnparsedPublicKey},
};
use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD},
};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;
use tolmach::{Config, ProviderConfig, Request};
use tolmach_mock::{MockVendor, Received, Reply, Turn};
use tolmach_tests::{builder, program};
use url::form_urlencoded;

const TOKEN: &str = "machine-Zq81LmVx0aPd73Kc";
const SECRET: &str = "secret-Hh27RtYb5eWn94Js";
const FAR_OFF: &str = "2099-01-01T00:00:00Z";

struct Machine {
    home: TempDir,
    metadata: MockVendor,
    vendor: MockVendor,
    variables: Vec<(&'static str, String)>,
}

fn assert_isolated() {
    let routes = fs::read_to_string("/proc/net/route").unwrap();
    assert!(routes.lines().count() <= 1, "there is a network; run `make test-identity`");
}

fn access_token() -> Reply {
    Reply::json(200, json!({"access_token": TOKEN, "expires_in": 3600, "expires_on": "4070908800"}))
}

fn not_found(_: &Received) -> Reply {
    Reply::status(404)
}

fn field(request: &Received, name: &str) -> String {
    form_urlencoded::parse(&request.body).find(|(known, _)| known == name).unwrap().1.into()
}

fn instance_role(request: &Received) -> Reply {
    match request.target.as_str() {
        "/latest/api/token" => Reply::status(200).chunk("session"),
        path if path.ends_with("/security-credentials/") => Reply::status(200).chunk("role"),
        _ => Reply::json(
            200,
            json!({"Code": "Success", "AccessKeyId": "ASIAROLE", "SecretAccessKey": SECRET, "Token": TOKEN, "Expiration": FAR_OFF}),
        ),
    }
}

impl Machine {
    fn new(wire: &'static str, metadata: impl Fn(&Received) -> Reply + Send + Sync + 'static) -> Self {
        assert_isolated();
        let metadata = MockVendor::start(metadata);
        let variables = vec![
            ("GCE_METADATA_HOST", metadata.address().to_string()),
            ("AWS_EC2_METADATA_SERVICE_ENDPOINT", metadata.url()),
            ("AZURE_IMDS_ENDPOINT", format!("{}/identity", metadata.url())),
        ];
        let vendor = MockVendor::start(move |_| Turn::text("Hi").on(wire));
        Self { home: tempfile::tempdir().unwrap(), metadata, vendor, variables }
    }

    fn set(&mut self, name: &'static str, value: impl ToString) {
        self.variables.push((name, value.to_string()));
    }

    fn write(&self, name: &str, text: impl ToString) -> String {
        let path = self.home.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text.to_string()).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o700)).unwrap();
        path.display().to_string()
    }

    /// What the program prints, with one provider of these settings at the mock.
    async fn run(&self, mut provider: Value, arguments: &[&str]) -> String {
        let url = self.vendor.url();
        let usual = json!({"base_url": url, "identity_origins": [url], "default_model": "m", "max_retries": 0});
        for (name, value) in usual.as_object().unwrap() {
            provider.as_object_mut().unwrap().entry(name).or_insert(value.clone());
        }
        let config = self.write("config.yaml", json!({"providers": {"p": provider, "echo": {}}}));
        let mut command = Command::from(program());
        command.args(arguments).args(["--config", &config]).stdin(Stdio::null());
        command.envs(self.variables.clone()).env("TOLMACH_LOG", "trace");
        let ran = command.env("HOME", self.home.path()).env("PATH", self.home.path()).output().await.unwrap();
        let [out, log] = [ran.stdout, ran.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        for secret in [TOKEN, SECRET] {
            assert!(!out.contains(secret) && !log.contains(secret), "{out}{log}");
        }
        out
    }

    async fn chat(&self, provider: Value) -> Value {
        self.run(provider, &["chat", "--json", "-m", "p", "Hello"]).await.parse().unwrap()
    }

    /// The `authorization` with which a call succeeds.
    async fn authorization(&self, provider: Value) -> String {
        let result = self.chat(provider).await;
        assert_eq!(result["text"], "Hi", "{result}");
        self.vendor.received().last().unwrap().header("authorization").unwrap_or_default().into()
    }

    async fn fails(&self, provider: Value, code: &str, words: &str) {
        let error = &self.chat(provider).await["error"];
        assert!(error["code"] == code && error["message"].as_str().unwrap().contains(words), "{error}");
        assert_eq!(self.vendor.connections(), 0);
    }
}

fn vertex() -> Value {
    json!({"type": "vertex", "options": {"project": "p"}})
}

fn azure() -> Value {
    json!({"type": "azure", "auth": "entra"})
}

fn bedrock() -> Value {
    json!({"type": "bedrock-iam", "auth": {"sigv4": {"service": "bedrock", "region": "eu-west-1"}}})
}

#[tokio::test]
#[ignore = "make test-identity"]
async fn g107_nothing_is_looked_for_until_such_a_provider_is_called() {
    let machine = Machine::new("gemini", |_| access_token());
    for provider in [vertex(), azure(), bedrock()] {
        machine.run(provider.clone(), &["check"]).await;
        assert!(machine.run(provider, &["chat", "-m", "echo", "Hello"]).await.contains("Hello"));
    }
    assert_eq!(machine.metadata.connections(), 0);
    assert_eq!(machine.authorization(vertex()).await, format!("Bearer {TOKEN}"));
    assert_eq!(machine.metadata.received()[0].header("metadata-flavor"), Some("Google"));
}

#[tokio::test]
#[ignore = "make test-identity"]
async fn a_machine_with_no_credentials_says_how_to_get_them() {
    let machine = Machine::new("gemini", not_found);
    for (provider, advice) in [(vertex(), "gcloud auth"), (azure(), "az login"), (bedrock(), "aws configure")] {
        machine.fails(provider, "auth", advice).await;
    }
}

fn private_key() -> (RsaKeyPair, String) {
    let key = RsaKeyPair::generate(KeySize::Rsa2048).unwrap();
    let encoded = STANDARD.encode(key.as_der().unwrap().as_ref());
    (key, format!("-----BEGIN PRIVATE KEY-----\n{encoded}\n-----END PRIVATE KEY-----\n"))
}

#[tokio::test]
#[ignore = "make test-identity"]
async fn g107_a_service_accounts_key_signs_and_its_failure_never_falls_back_to_the_virtual_machine() {
    let mut machine = Machine::new("gemini", |_| access_token());
    let issuer =
        MockVendor::replying([Reply::json(400, json!({"error": "invalid_grant"})), Reply::status(503), access_token()]);
    machine.set("GOOGLE_APPLICATION_CREDENTIALS", machine.home.path().join("key.json").display());
    machine.fails(vertex(), "auth", "GOOGLE_APPLICATION_CREDENTIALS: failed to read file: No such file").await;

    let (key, pem) = private_key();
    let account = json!({"type": "service_account", "client_email": "a@p.example", "private_key": pem, "token_uri": issuer.url()});
    machine.write("key.json", format!("\u{feff}{account}\r\n"));
    machine.fails(vertex(), "auth", "400 Bad Request: invalid_grant").await;
    machine.fails(vertex(), "unavailable", "503").await;
    assert_eq!(machine.authorization(vertex()).await, format!("Bearer {TOKEN}"));
    assert_eq!(machine.metadata.connections(), 0);

    let assertion = field(&issuer.received()[2], "assertion");
    let (signed, signature) = assertion.rsplit_once('.').unwrap();
    let public = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, key.public_key().as_ref());
    public.verify(signed.as_bytes(), &URL_SAFE_NO_PAD.decode(signature).unwrap()).unwrap();
    let claims = URL_SAFE_NO_PAD.decode(signed.split_once('.').unwrap().1).unwrap();
    let claims: Value = serde_json::from_slice(&claims).unwrap();
    assert_eq!(claims["scope"], "https://www.googleapis.com/auth/cloud-platform");
}

#[tokio::test]
#[ignore = "make test-identity"]
async fn entra_tries_a_secret_then_a_certificate_then_a_managed_identity_then_the_cli() {
    let asked = AtomicUsize::new(0);
    let only_once = move |_: &Received| match asked.fetch_add(1, Ordering::Relaxed) {
        0 => access_token(),
        _ => Reply::status(400),
    };
    let mut machine = Machine::new("openai", only_once);
    machine.set("AZURE_OPENAI_API_KEY", SECRET);
    let answer = json!({"accessToken": "from-the-cli", "expires_on": 4_070_908_800_u64, "tokenType": "Bearer"});
    machine.write("az", format!("#!/bin/sh\necho '{answer}'\n"));
    assert_eq!(machine.authorization(azure()).await, format!("Bearer {TOKEN}"));
    assert!(machine.metadata.received()[0].target.contains("cognitiveservices.azure.com"));
    assert_eq!(machine.vendor.received()[0].header("api-key"), None);
    assert_eq!(machine.authorization(azure()).await, "Bearer from-the-cli");

    let issuer = MockVendor::start(|_| access_token());
    machine.set("AZURE_AUTHORITY_HOST", issuer.url());
    machine.set("AZURE_TENANT_ID", "tenant");
    machine.set("AZURE_CLIENT_ID", "client");
    let certificate = "-----BEGIN CERTIFICATE-----\nMAA=\n-----END CERTIFICATE-----\n";
    machine.set("AZURE_CLIENT_CERTIFICATE_PATH", machine.write("client.pem", private_key().1 + certificate));
    assert_eq!(machine.authorization(azure()).await, format!("Bearer {TOKEN}"));
    assert_eq!(field(&issuer.received()[0], "client_assertion").split('.').count(), 3);

    machine.set("AZURE_CLIENT_SECRET", SECRET);
    assert_eq!(machine.authorization(azure()).await, format!("Bearer {TOKEN}"));
    assert_eq!(field(&issuer.received()[1], "client_secret"), SECRET);
    assert_eq!(field(&issuer.received()[1], "scope"), "https://cognitiveservices.azure.com/.default");
}

#[tokio::test]
#[ignore = "make test-identity"]
async fn aws_tries_a_profile_then_the_containers_role_then_the_instances() {
    let mut machine = Machine::new("bedrock", instance_role);
    assert!(machine.authorization(bedrock()).await.contains("Credential=ASIAROLE/"));
    assert_eq!(machine.vendor.received()[0].header("x-amz-security-token"), Some(TOKEN));

    machine.vendor = MockVendor::start(|_| Turn::text("Hi").on("bedrock"));
    let container = MockVendor::replying([Reply::status(500).chunk(SECRET)]);
    machine.set("AWS_CONTAINER_CREDENTIALS_FULL_URI", container.url());
    machine.fails(bedrock(), "unavailable", "the container's role").await;

    machine.set("AWS_PROFILE", "work");
    machine.fails(bedrock(), "auth", "there is no profile `work`").await;
    machine.write(
        ".aws/credentials",
        format!("[work]\r\naws_access_key_id=AKIAWORK\r\naws_secret_access_key={SECRET}\r\n"),
    );
    assert!(machine.authorization(bedrock()).await.contains("Credential=AKIAWORK/"));
    assert_eq!(machine.vendor.received()[0].header("x-amz-security-token"), None);
}

#[tokio::test]
#[ignore = "make test-identity"]
async fn aws_trades_a_web_identity_for_a_role() {
    let mut machine = Machine::new("bedrock", instance_role);
    let credentials = format!(
        "<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>\
         <AccessKeyId>ASIAPOD</AccessKeyId><SecretAccessKey>{SECRET}</SecretAccessKey><SessionToken>{TOKEN}</SessionToken>\
         <Expiration>{FAR_OFF}</Expiration></Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>"
    );
    let sts = MockVendor::replying([
        Reply::status(403).chunk("<Error><Code>AccessDenied</Code></Error>"),
        Reply::status(200).chunk(credentials),
    ]);
    machine.set("AWS_ENDPOINT_URL_STS", sts.url());
    machine.set("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/pod");
    machine.set("AWS_WEB_IDENTITY_TOKEN_FILE", machine.write("token", SECRET));
    machine.fails(bedrock(), "auth", "web identity: it answered 403 Forbidden: AccessDenied").await;
    assert!(machine.authorization(bedrock()).await.contains("Credential=ASIAPOD/"));
    assert_eq!(machine.metadata.connections(), 0);
}

#[tokio::test]
#[ignore = "make test-identity"]
async fn a_profiles_role_can_start_from_the_instances() {
    let machine = Machine::new("bedrock", |_| Reply::status(503));
    let role = "role_arn = arn:aws:iam::123456789012:role/other\ncredential_source = Ec2InstanceMetadata";
    machine.write(".aws/config", format!("[default]\nregion = eu-west-1\n{role}\n"));
    machine.fails(bedrock(), "unavailable", "the profile: ").await;
    assert_eq!(machine.metadata.received().len(), 1);
}

#[tokio::test]
#[ignore = "make test-identity"]
async fn aws_credentials_that_have_ended_are_renewed() {
    let mut machine = Machine::new("bedrock", instance_role);
    let ended = Reply::status(403).header("x-amzn-errortype", "ExpiredTokenException:http://aws.example");
    machine.vendor = MockVendor::replying([ended, Turn::text("Hi").on("bedrock")]);
    machine.authorization(bedrock()).await;
    assert_eq!(machine.metadata.received().iter().filter(|request| request.target.ends_with("/role")).count(), 2);
}

#[tokio::test]
#[ignore = "make test-identity"]
async fn g106_requests_to_an_origin_that_is_not_named_go_unsigned() {
    let machine = Machine::new("bedrock", instance_role);
    let mut provider = bedrock();
    provider["identity_origins"] = json!([]);
    assert_eq!(machine.authorization(provider).await, "");
    assert_eq!(machine.metadata.connections(), 0);
}

#[tokio::test]
#[ignore = "make test-identity"]
async fn g105_so_do_those_of_a_users_provider() {
    let machine = Machine::new("bedrock", instance_role);
    let url = machine.vendor.url();
    let settings = json!({"type": "bedrock-iam", "base_url": url, "identity_origins": [url], "default_model": "m"});
    let settings: ProviderConfig = serde_json::from_value(settings).unwrap();
    let host = builder().build(Config::default()).await.unwrap();
    host.make_provider("ann", &settings).await.unwrap().generate(Request::prompt("?")).answer().await.unwrap();
    assert_eq!(machine.vendor.received()[0].header("authorization"), None);
}
