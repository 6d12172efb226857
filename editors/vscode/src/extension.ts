// Starts gpurace-lsp for CUDA files. All the work is the server's.
import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;

async function restart(watcher: vscode.FileSystemWatcher): Promise<void> {
  await deactivate();
  const settings = vscode.workspace.getConfiguration("gpurace");
  const command = settings.get<string>("path", "gpurace-lsp");
  client = new LanguageClient(
    "gpurace",
    { command, args: settings.get<string[]>("arguments", []) },
    {
      documentSelector: [{ scheme: "file", language: "cuda-cpp" }],
      synchronize: { fileEvents: watcher },
    },
  );
  try {
    await client.start();
  } catch {
    void vscode.window.showErrorMessage(
      `gpurace could not start '${command}'. Put it on the PATH, or set "gpurace.path".`,
    );
  }
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const watcher = vscode.workspace.createFileSystemWatcher(
    "**/{.gpurace.toml,compile_commands.json,*.cuh,*.h,*.hpp}",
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
