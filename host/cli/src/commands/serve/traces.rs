//! Sends the server's spans to an OpenTelemetry collector, as the usual `OTEL_*` variables say.
//!
//! The SDK's own thread exports them in batches, and drops them when its queue is full. So no call waits for a collector.

use std::{
    env,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::{Result, bail};
use opentelemetry::{
    InstrumentationScope, KeyValue,
    global::{self, BoxedTracer},
    trace::TracerProvider,
};
use opentelemetry_otlp::{Protocol, WithExportConfig};
use opentelemetry_sdk::{
    Resource,
    error::OTelSdkResult,
    propagation::TraceContextPropagator,
    resource::{EnvResourceDetector, TelemetryResourceDetector},
    trace::{SdkTracerProvider, SpanData, SpanExporter},
};

/// How long the last spans wait for the collector when the server stops.
const MAX_EXIT_WAIT: Duration = Duration::from_secs(2);
/// The same, for a collector that the latest spans did not reach.
const MAX_FAILING_EXIT_WAIT: Duration = Duration::from_millis(100);

/// Sends the last spans when it is dropped.
pub struct Traces {
    provider: SdkTracerProvider,
    is_failing: Arc<AtomicBool>,
}

/// Starts to export, if the variables ask for it. They may be meant for other programs, so wrong ones stop no server.
pub fn start() -> Option<Traces> {
    if !is_wanted() {
        return None;
    }
    let collector = exporter().inspect_err(|error| tracing::error!(%error, "traces are off")).ok()?;
    if lists("OTEL_PROPAGATORS", "tracecontext").unwrap_or(true) {
        global::set_text_map_propagator(TraceContextPropagator::new());
    }
    let is_failing = Arc::<AtomicBool>::default();
    let exporter = Exporter { collector, is_failing: is_failing.clone() };
    let provider = SdkTracerProvider::builder().with_resource(resource()).with_batch_exporter(exporter).build();
    Some(Traces { provider, is_failing })
}

impl Traces {
    pub fn tracer(&self) -> BoxedTracer {
        let scope = InstrumentationScope::builder("tolmach").with_version(env!("CARGO_PKG_VERSION")).build();
        BoxedTracer::new(Box::new(self.provider.tracer_with_scope(scope)))
    }
}

impl Drop for Traces {
    fn drop(&mut self) {
        let wait = if self.is_failing.load(Ordering::Relaxed) { MAX_FAILING_EXIT_WAIT } else { MAX_EXIT_WAIT };
        if self.provider.shutdown_with_timeout(wait).is_err() {
            tracing::warn!("the collector did not take the last spans in time");
        }
    }
}

fn is_wanted() -> bool {
    let is_disabled = lists("OTEL_SDK_DISABLED", "true") == Some(true);
    !is_disabled && lists("OTEL_TRACES_EXPORTER", "otlp").unwrap_or_else(|| exporter_variable("ENDPOINT").is_some())
}

fn exporter() -> Result<opentelemetry_otlp::SpanExporter> {
    let protocol = match exporter_variable("PROTOCOL").map(|name| name.to_ascii_lowercase()).as_deref() {
        None | Some("http/protobuf") => Protocol::HttpBinary,
        Some("http/json") => Protocol::HttpJson,
        Some(other) => bail!(
            "the OTLP protocol is `{other}`, but only `http/protobuf` and `http/json` are spoken; collectors take those \
             on port 4318"
        ),
    };
    if exporter_variable("ENDPOINT").is_some_and(|url| !url.starts_with("http://") && !url.starts_with("https://")) {
        bail!("the OTLP endpoint must start with `http://` or `https://`");
    }
    Ok(opentelemetry_otlp::SpanExporter::builder().with_http().with_protocol(protocol).build()?)
}

/// Later attributes win over earlier ones.
fn resource() -> Resource {
    Resource::builder_empty()
        .with_service_name("tolmach")
        .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")))
        .with_detectors(&[Box::new(TelemetryResourceDetector), Box::new(EnvResourceDetector::new())])
        .with_attributes(variable("OTEL_SERVICE_NAME").map(|name| KeyValue::new("service.name", name)))
        .build()
}

/// A setting of the exporter: that for traces, or else that for all signals.
fn exporter_variable(name: &str) -> Option<String> {
    variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}")).or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
}

/// Whether a variable's list has a word, if it is set.
fn lists(name: &str, word: &str) -> Option<bool> {
    Some(variable(name)?.split(',').any(|item| item.trim().eq_ignore_ascii_case(word)))
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// Logs when the collector stops taking spans, and when it takes them again.
#[derive(Debug)]
struct Exporter {
    collector: opentelemetry_otlp::SpanExporter,
    is_failing: Arc<AtomicBool>,
}

impl SpanExporter for Exporter {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        let result = self.collector.export(batch).await;
        let was_failing = self.is_failing.swap(result.is_err(), Ordering::Relaxed);
        match &result {
            Err(error) if !was_failing => tracing::warn!(%error, "the collector takes no spans, so they are dropped"),
            Ok(()) if was_failing => tracing::info!("the collector takes spans again"),
            _ => {}
        }
        result
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.collector.set_resource(resource);
    }
}
