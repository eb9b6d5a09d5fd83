//! An MCP server's process, with whatever that starts.

use std::{env, io, path::PathBuf, process::Stdio, time::Duration};

use rmcp::transport::child_process::process_wrap::tokio as wrap;
use tokio::{
    process::{ChildStderr, ChildStdin, ChildStdout, Command},
    time::timeout,
};

use crate::McpServer;

/// How long a server has to end at each step of stopping it.
const STOP_TIMEOUT: Duration = Duration::from_secs(3);

/// On Windows, a program can't open a socket, run a script or find its own folders without these.
const SYSTEM_VARIABLES: &[&str] = match cfg!(windows) {
    true => {
        &["APPDATA", "COMSPEC", "LOCALAPPDATA", "PATHEXT", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERPROFILE"]
    }
    false => &[],
};

/// Dropping it kills the server and its children.
pub(super) struct Process(Box<dyn wrap::ChildWrapper>);

impl Process {
    pub fn start(server: &McpServer) -> io::Result<(Self, ChildStdin, ChildStdout, Option<ChildStderr>)> {
        let mut command = wrap::CommandWrap::from(command(server));
        #[cfg(unix)]
        command.wrap(wrap::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(wrap::JobObject);
        let mut process = Self(command.spawn()?);
        let stdin = process.0.stdin().take().ok_or(io::ErrorKind::BrokenPipe)?;
        let stdout = process.0.stdout().take().ok_or(io::ErrorKind::BrokenPipe)?;
        let stderr = process.0.stderr().take();
        Ok((process, stdin, stdout, stderr))
    }

    /// Stops a server whose input has been closed, in the steps that MCP lays down.
    pub async fn stop(mut self) {
        if self.ends_in_time().await {
            return;
        }
        #[cfg(unix)]
        {
            const SIGTERM: i32 = 15;
            if self.0.signal(SIGTERM).is_ok() && self.ends_in_time().await {
                return;
            }
        }
        Box::into_pin(self.0.kill()).await.ok();
    }

    async fn ends_in_time(&mut self) -> bool {
        timeout(STOP_TIMEOUT, self.0.wait()).await.is_ok()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.start_kill().ok();
    }
}

fn command(server: &McpServer) -> Command {
    let system = SYSTEM_VARIABLES.iter().filter_map(|name| Some((name, env::var_os(name)?)));
    let mut command = Command::new(program(server));
    command.args(&server.args).env_clear().envs(system).envs(&server.env).kill_on_drop(true);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    if let Some(folder) = &server.cwd {
        command.current_dir(folder);
    }
    command
}

fn program(server: &McpServer) -> PathBuf {
    // Platforms differ on whether a relative path starts from the old folder or the new one.
    let in_folder = server.cwd.as_ref().filter(|_| server.command.components().count() > 1);
    let program = in_folder.map_or(server.command.clone(), |folder| folder.join(&server.command));
    // Left alone, Windows looks only for `npx.exe`, and never finds `npx.cmd`.
    #[cfg(windows)]
    {
        let path = server.env.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH")).map(|(_, path)| path);
        if let Ok(found) = which::which_in(&program, path, env::current_dir().unwrap_or_default()) {
            return found;
        }
    }
    program
}
