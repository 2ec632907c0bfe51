// A host of MCP Apps for the tests: the official AppBridge, whose requests go to the test's server.
import { AppBridge, PostMessageTransport, getToolUiResourceUri } from "@modelcontextprotocol/ext-apps/app-bridge";

async function ask(method, params) {
  const { result, error } = await (await fetch("rpc", { method: "POST", body: JSON.stringify({ method, params }) })).json();
  if (error) throw Error(error.message);
  return result;
}

// Calls the tool, and shows its result in the App that the tool names.
window.showCall = async (name, args) => {
  const tool = (await ask("tools/list", {})).tools.find((each) => each.name === name);
  const [page] = (await ask("resources/read", { uri: getToolUiResourceUri(tool) })).contents;
  const result = await ask("tools/call", { name, arguments: args });
  const frame = Object.assign(document.createElement("iframe"), { sandbox: "allow-scripts allow-same-origin", src: "sandbox" });
  frame.style = "display: block; width: 100%; border: none";
  document.body.replaceChildren(frame);
  const bridge = new AppBridge(null, { name: "test", version: "1" }, { serverResources: {}, openLinks: {} }, { hostContext: { theme: "light" } });
  window.bridge = bridge;
  bridge.onreadresource = (params) => ask("resources/read", params);
  bridge.onopenlink = async ({ url }) => ((window.opened = url), {});
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
  bridge.onsandboxready = () => bridge.sendSandboxResourceReady({ html: page.text.replace("<style>", `${window.watch}<style>`) });
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: args });
    await bridge.sendToolResult(result);
  };
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  return JSON.parse(result.content[0].text);
};
