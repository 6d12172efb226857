// Starts gpurace-lsp for CUDA, HIP and OpenCL files. All the work is the server's.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;
let lastRestart = Promise.resolve();

async function replaceClient(watcher: vscode.FileSystemWatcher): Promise<void> {
  await deactivate();
  const settings = vscode.workspace.getConfiguration("gpurace");
  const command = settings.get<string>("path", "gpurace-lsp");
  const args = settings.get<string[]>("arguments", []);
  try {
    await promisify(execFile)(command, [...args, "--version"]);
  } catch (error) {
    const cause = error instanceof Error ? error.message : "";
    void vscode.window.showErrorMessage(
      `gpurace could not start. Check the settings gpurace.path and gpurace.arguments. ${cause}`,
    );
    return;
  }
  client = new LanguageClient(
    "gpurace",
    { command, args },
    {
      documentSelector: ["cuda-cpp", "hip", "opencl"].map((language) => ({
        scheme: "file",
        language,
      })),
      synchronize: { fileEvents: watcher },
    },
  );
  await client.start();
}

// One at a time, or two quick changes of the settings would leave two servers.
function restart(watcher: vscode.FileSystemWatcher): Promise<void> {
  const replace = () => replaceClient(watcher);
  return (lastRestart = lastRestart.then(replace, replace));
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const watcher = vscode.workspace.createFileSystemWatcher(
    "**/{.gpurace.toml,compile_commands.json,*.cuh,*.cl,*.h,*.hpp}",
  );
  context.subscriptions.push(
    watcher,
    vscode.commands.registerCommand("gpurace.restart", () => restart(watcher)),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("gpurace")) await restart(watcher);
    }),
  );
  await restart(watcher);
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) await client.stop();
}
