//! Tools from MCP servers.

use std::{error::Error, sync::Arc, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use futures_util::FutureExt;
use rmcp::{
    ClientLifecycleMode, ClientServiceExt, Peer, RoleClient,
    model::{CallToolRequestParams, CallToolResult, ContentBlock, ProtocolVersion, ResourceContents, Tool},
    service::{ClientInitializeError, RunningService},
};
use serde_json::Value;
use tokio::{io::AsyncReadExt, process::ChildStderr, time::timeout};
use tolmach_core::{Media, ToolOutput};

use super::{MAX_NAME_BYTES, Remote, Reply, Toolbox, failure, process::Process, remote, suits_a_name, transport};
use crate::{AgentSetupError, McpServer};

/// Stands between a server's name and its tool's.
pub(crate) const SERVER_SEPARATOR: &str = "__";
/// Long enough for a launcher that first downloads the server.
const START_TIMEOUT: Duration = Duration::from_secs(60);
/// How much of what a server prints is kept, to explain a failure to start.
const MAX_STDERR_BYTES: usize = 1024;

pub(super) type Service = RunningService<RoleClient, ()>;
pub(super) type Cause = Box<dyn Error + Send + Sync>;

/// A connection to an MCP server. Dropping it stops a server that it started, and its tools then fail.
#[must_use = "dropping it stops the server"]
pub struct McpConnection {
    service: Service,
    process: Option<Process>,
}

impl McpConnection {
    /// Stops the server, and waits until it has gone.
    pub async fn close(self) {
        self.service.cancel().await.ok();
        if let Some(process) = self.process {
            process.stop().await;
        }
    }
}

impl Toolbox {
    /// Starts or reaches an MCP server, and adds its tools as `NAME__TOOL`.
    pub async fn connect(&mut self, name: &str, server: &McpServer) -> Result<McpConnection, AgentSetupError> {
        let failed = |problem| AgentSetupError::Server { server: name.into(), problem };
        let remote = server.url.as_ref().map(|url| Remote::new(url, server).map(Arc::new));
        let remote = remote.transpose().map_err(failed)?;
        let (connection, mut tools) = match &remote {
            Some(remote) => reach(remote).await.map_err(|cause| failed(format!("can't be used: {cause}")))?,
            None => launch(name, server).await?,
        };

        if let Some(wanted) = &server.tools {
            if let Some(missing) = wanted.iter().find(|wanted| tools.iter().all(|tool| tool.name != **wanted)) {
                return Err(failed(format!("has no tool `{missing}`")));
            }
            tools.retain(|tool| wanted.iter().any(|wanted| tool.name == *wanted));
        }
        for tool in tools {
            let full_name = format!("{name}{SERVER_SEPARATOR}{}", tool.name);
            let full_name =
                full_name.chars().map(|c| if suits_a_name(c) { c } else { '_' }).take(MAX_NAME_BYTES).collect();
            let peer = connection.service.peer().clone();
            let remote = remote.clone();
            let handler = move |arguments| {
                call(peer.clone(), remote.clone(), CallToolRequestParams::new(tool.name.clone()), arguments).boxed()
            };
            let schema = Value::Object((*tool.input_schema).clone());
            self.add(full_name, tool.description.map(Into::into), schema, Box::new(handler))?;
        }
        Ok(connection)
    }
}

async fn call(peer: Peer<RoleClient>, remote: Option<Arc<Remote>>, call: CallToolRequestParams, json: String) -> Reply {
    let Some(remote) = remote else {
        let result = peer.call_tool(call.with_arguments(transport::pack_arguments(json))).await;
        return reply(result.map_err(failure)?);
    };
    let result = peer.call_tool(call.with_arguments(remote::arguments(&json).map_err(failure)?)).await;
    reply(result.map_err(|error| failure(remote.explain(&error)))?)
}

async fn reach(remote: &Remote) -> Result<(McpConnection, Vec<Tool>), String> {
    let (service, tools) = list_tools(remote.connect()).await.map_err(|error| remote.explain(&*error))?;
    Ok((McpConnection { service, process: None }, tools))
}

/// The handshake is tried first, since older servers exit or hang on any other opening.
async fn launch(name: &str, server: &McpServer) -> Result<(McpConnection, Vec<Tool>), AgentSetupError> {
    match start(name, server, ClientLifecycleMode::Initialize).await {
        Err(error) if has_no_handshake(&error) => {
            let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
            start(name, server, ClientLifecycleMode::Discover { preferred_versions }).await
        }
        started => started,
    }
}

async fn list_tools(opening: impl Future<Output = Result<Service, Cause>>) -> Result<(Service, Vec<Tool>), Cause> {
    let listing = async {
        let service = opening.await?;
        let tools = service.list_all_tools().await?;
        Ok((service, tools))
    };
    timeout(START_TIMEOUT, listing).await.unwrap_or(Err("timed out".into()))
}

async fn start(
    name: &str,
    server: &McpServer,
    lifecycle: ClientLifecycleMode,
) -> Result<(McpConnection, Vec<Tool>), AgentSetupError> {
    let (process, stdin, stdout, stderr) =
        Process::start(server).map_err(|source| AgentSetupError::Spawn { server: name.to_owned(), source })?;
    let stderr_tail = tokio::spawn(log(name.to_owned(), stderr));

    let handshake = async { Ok(().serve_with_lifecycle(transport::connect(stdout, stdin), lifecycle).await?) };
    match list_tools(handshake).await {
        Ok((service, tools)) => Ok((McpConnection { service, process: Some(process) }, tools)),
        Err(source) => {
            process.stop().await;
            let printed = timeout(Duration::from_secs(1), stderr_tail).await;
            let stderr = printed.ok().and_then(Result::ok).unwrap_or_default();
            Err(AgentSetupError::Handshake { server: name.into(), stderr, source })
        }
    }
}

/// From the protocol's version 2026-07-28 on, a server may answer `initialize` with an error.
fn has_no_handshake(error: &AgentSetupError) -> bool {
    let AgentSetupError::Handshake { source, .. } = error else { return false };
    matches!(source.downcast_ref(), Some(ClientInitializeError::JsonRpcError(_)))
}

/// Keeps what a server prints off the terminal, and gives the end of it.
async fn log(server: String, stderr: Option<ChildStderr>) -> String {
    let Some(mut stderr) = stderr else { return String::new() };
    let mut buffer = vec![0; 4096];
    let mut end = Vec::new();
    while let Ok(length @ 1..) = stderr.read(&mut buffer).await {
        tracing::debug!(server, output = ?String::from_utf8_lossy(&buffer[..length]));
        end.extend_from_slice(&buffer[..length]);
        end.drain(..end.len().saturating_sub(MAX_STDERR_BYTES));
    }
    String::from_utf8_lossy(&end).trim().to_owned()
}

fn reply(result: CallToolResult) -> Reply {
    let mut output: Vec<_> = result.content.into_iter().map(piece).collect();
    if output.is_empty() {
        output.extend(result.structured_content.map(|packed| ToolOutput::Text(transport::unpack_result(packed))));
    }
    if result.is_error == Some(true) { Err(output) } else { Ok(output) }
}

fn piece(content: ContentBlock) -> ToolOutput {
    let media = |media_type: String, base64: String| match BASE64_STANDARD.decode(base64) {
        Ok(bytes) => ToolOutput::Media(Media::bytes(media_type, bytes)),
        Err(_) => ToolOutput::Text(format!("[Damaged {media_type} was left out.]")),
    };
    match content {
        ContentBlock::Text(text) => ToolOutput::Text(text.text),
        ContentBlock::Image(image) => media(image.mime_type, image.data),
        ContentBlock::Audio(audio) => media(audio.mime_type, audio.data),
        ContentBlock::Resource(embedded) => match embedded.resource {
            ResourceContents::TextResourceContents { text, .. } => ToolOutput::Text(text),
            ResourceContents::BlobResourceContents { mime_type: Some(media_type), blob, .. } => media(media_type, blob),
            _ => ToolOutput::Text("[A resource of an unknown type was left out.]".into()),
        },
        other => ToolOutput::Text(serde_json::to_string(&other).unwrap_or_default()),
    }
}
