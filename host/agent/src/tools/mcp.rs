//! Tools from MCP servers.

use std::{process::Stdio, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use futures_util::FutureExt;
use rmcp::{
    ClientLifecycleMode, ClientServiceExt, RoleClient,
    model::{CallToolRequestParams, CallToolResult, ContentBlock, ProtocolVersion, ResourceContents, Tool},
    service::{ClientInitializeError, RunningService},
    transport::TokioChildProcess,
};
use serde_json::Value;
use tokio::{
    io::AsyncReadExt,
    process::{ChildStderr, Command},
    time::timeout,
};
use tolmach_core::{Media, ToolOutput};

use super::{MAX_NAME_BYTES, Reply, Toolbox, failure, suits_a_name};
use crate::{AgentSetupError, McpServer};

/// Stands between a server's name and its tool's.
pub(crate) const SERVER_SEPARATOR: &str = "__";
/// Long enough for a launcher that first downloads the server.
const START_TIMEOUT: Duration = Duration::from_secs(60);
/// How much of what a server prints is kept, to explain a failure to start.
const MAX_STDERR_BYTES: usize = 1024;

/// A running MCP server. Dropping it stops the server, and its tools then fail.
#[must_use = "dropping it stops the server"]
pub struct McpConnection(RunningService<RoleClient, ()>);

impl McpConnection {
    /// Stops the server, and waits until it has gone.
    pub async fn close(self) {
        self.0.cancel().await.ok();
    }
}

impl Toolbox {
    /// Starts an MCP server, and adds its tools as `NAME__TOOL`.
    pub async fn connect(&mut self, name: &str, server: &McpServer) -> Result<McpConnection, AgentSetupError> {
        // The handshake is tried first, since older servers exit or hang on any other opening.
        let (service, mut tools) = match start(name, server, ClientLifecycleMode::Initialize).await {
            Err(error) if has_no_handshake(&error) => {
                let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
                start(name, server, ClientLifecycleMode::Discover { preferred_versions }).await?
            }
            started => started?,
        };

        if let Some(wanted) = &server.tools {
            if let Some(missing) = wanted.iter().find(|wanted| tools.iter().all(|tool| tool.name != **wanted)) {
                let problem = format!("has no tool `{missing}`");
                return Err(AgentSetupError::Server { server: name.into(), problem });
            }
            tools.retain(|tool| wanted.iter().any(|wanted| tool.name == *wanted));
        }
        for tool in tools {
            let full_name = format!("{name}{SERVER_SEPARATOR}{}", tool.name);
            let full_name =
                full_name.chars().map(|c| if suits_a_name(c) { c } else { '_' }).take(MAX_NAME_BYTES).collect();
            let peer = service.peer().clone();
            let handler = move |arguments| {
                let peer = peer.clone();
                let call = CallToolRequestParams::new(tool.name.clone()).with_arguments(arguments);
                async move { reply(peer.call_tool(call).await.map_err(failure)?) }.boxed()
            };
            let schema = Value::Object((*tool.input_schema).clone());
            self.add(full_name, tool.description.map(Into::into), schema, Box::new(handler))?;
        }
        Ok(McpConnection(service))
    }
}

async fn start(
    name: &str,
    server: &McpServer,
    lifecycle: ClientLifecycleMode,
) -> Result<(RunningService<RoleClient, ()>, Vec<Tool>), AgentSetupError> {
    let spawned = TokioChildProcess::builder(command(server)).stderr(Stdio::piped()).spawn();
    let (process, stderr) = spawned.map_err(|source| AgentSetupError::Spawn { server: name.to_owned(), source })?;
    let stderr_tail = tokio::spawn(log(name.to_owned(), stderr));

    let handshake = async {
        let service = ().serve_with_lifecycle(process, lifecycle).await?;
        let tools = service.list_all_tools().await?;
        Ok((service, tools))
    };
    match timeout(START_TIMEOUT, handshake).await.unwrap_or(Err("timed out".into())) {
        Ok(started) => Ok(started),
        Err(source) => {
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

fn command(server: &McpServer) -> Command {
    // Platforms differ on whether a relative path starts from the old folder or the new one.
    let in_folder = server.cwd.as_ref().filter(|_| server.command.components().count() > 1);
    let mut command = Command::new(in_folder.map_or(server.command.clone(), |folder| folder.join(&server.command)));
    command.args(&server.args).env_clear().envs(&server.env).kill_on_drop(true);
    if let Some(folder) = &server.cwd {
        command.current_dir(folder);
    }
    command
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
        output.extend(result.structured_content.map(|value| ToolOutput::Text(value.to_string())));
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
