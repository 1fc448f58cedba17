// @ts-nocheck
// The functions that Dash's clientside callbacks call. The work is done by the modules in scripts/.
{
  const main = import(new URL("scripts/main.mjs", document.currentScript.src));
  const forward = (name) => (...data) => void main.then((module) => module[name](...data));
  window.dash_clientside = {
    ...window.dash_clientside,
    workbench: { start: forward("start"), drawn: forward("drawn") },
  };
}
