// @ts-nocheck
// The component that workbench/ui/plain.py describes. It makes React elements straight from Dash's JSON,
// so text stays text, and what is the same after a step keeps its focus and its scroll position.
{
  const { createElement, useEffect, useId, useMemo, useRef, useState } = React;

  function draw(node) {
    if (Array.isArray(node)) return createElement(React.Fragment, null, ...node.map(draw));
    if (!node?.type) return node;
    const key = node.props.id;
    if (node.namespace !== "dash_html_components") return createElement(Island, { key: key ?? node.type, component: node });
    const { children, ...props } = node.props;
    if ("data-live" in props) return createElement(Live, { key, props, known: children });
    return createElement(node.type.toLowerCase(), { key, ...props }, ...[children].flat().map(draw));
  }

  /** A figure or a text box, which Dash has to run itself. */
  function Island({ component }) {
    const { ExternalWrapper, useDashContext } = window.dash_component_api;
    const componentPath = [...useDashContext().componentPath, "props", `island${useId()}`];
    // Dash sets the properties anew for each new object, which would undo what has been typed.
    const steady = useMemo(() => component, [JSON.stringify(component)]);
    return createElement(ExternalWrapper, { component: steady, componentPath, temp: true });
  }

  /** A part that waits for background work. scripts/live.mjs hands it each answer as an event. */
  function Live({ props, known }) {
    const ref = useRef();
    const [answer, setAnswer] = useState(null);
    useEffect(() => ref.current.addEventListener("answer", ({ detail }) => setAnswer(detail)), []);
    return createElement("div", { ...props, ref }, draw(answer ?? known));
  }

  function Plain({ tree, content }) {
    return useMemo(() => {
      const element = draw(JSON.parse(tree));
      return content ? React.cloneElement(element, null, draw(JSON.parse(content))) : element;
    }, [tree, content]);
  }

  window.workbench = { Plain };
}
