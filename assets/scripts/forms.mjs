// @ts-nocheck
// A form that opens in the sidebar takes the focus.

export function listen() {
  const sidebar = document.querySelector(".sidebar");
  let known = null;
  const focusNewForm = () => {
    const first = sidebar.querySelector(".form.boxed :is(input, textarea, select)");
    if (first !== known) first?.focus();
    known = first;
  };
  new MutationObserver(focusNewForm).observe(sidebar, { childList: true, subtree: true });
}
