// Starts `connlang lsp` for .conn and .lang files. The colours need no code: they are in syntaxes/.

const { execFile } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { promisify } = require("node:util");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const IN_VENV = process.platform === "win32" ? ".venv\\Scripts\\connlang.exe" : ".venv/bin/connlang";

let client;

/** The program of the setting, or that of the nearest virtual environment, or that on the PATH. */
function findProgram() {
  const stated = vscode.workspace.getConfiguration("connlang").get("path").trim();
  const folders = (vscode.workspace.workspaceFolders ?? []).flatMap((each) => upwards(each.uri.fsPath));
  return stated || folders.map((folder) => path.join(folder, IN_VENV)).find(fs.existsSync) || "connlang";
}

function upwards(folder) {
  const parent = path.dirname(folder);
  return parent === folder ? [folder] : [folder, ...upwards(parent)];
}

/** Why the server cannot run, if it cannot. With no input it ends at once, or says what it lacks. */
async function obstacle(program) {
  try {
    const trial = promisify(execFile)(program, ["lsp"], { windowsHide: true });
    trial.child.stdin.end();
    await trial;
    return undefined;
  } catch (error) {
    return error.code === "ENOENT"
      ? `The program "${program}" was not found. Give its full path in the setting connlang.path.`
      : `connlang could not start: ${error.stderr?.trim().split("\n").pop() || error.message}`;
  }
}

async function restart(watcher) {
  await deactivate();
  if (!vscode.workspace.isTrusted) {
    return;
  }
  const program = findProgram();
  const problem = await obstacle(program);
  if (problem) {
    vscode.window.showErrorMessage(problem, "Open the setting").then((choice) => {
      if (choice) {
        vscode.commands.executeCommand("workbench.action.openSettings", "connlang.path");
      }
    });
    return;
  }
  const documentSelector = ["conn", "lang"].flatMap((language) =>
    ["file", "untitled"].map((scheme) => ({ language, scheme })),
  );
  const options = { documentSelector, synchronize: { fileEvents: watcher } };
  client = new LanguageClient("connlang", "connlang", { command: program, args: ["lsp"] }, options);
  await client.start();
}

function activate(context) {
  const watcher = vscode.workspace.createFileSystemWatcher("**/*.{conn,lang,csv,tsv,txt,xlsx}");
  let latest = Promise.resolve();
  // One restart waits for the last, or two servers could be left running.
  const queueRestart = () => (latest = latest.then(() => restart(watcher)).catch(console.error));
  context.subscriptions.push(
    watcher,
    vscode.workspace.onDidGrantWorkspaceTrust(queueRestart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("connlang") && queueRestart()),
  );
  return queueRestart();
}

async function deactivate() {
  const running = client;
  client = undefined;
  if (running?.isRunning()) {
    await running.stop();
  }
}

module.exports = { activate, deactivate };
