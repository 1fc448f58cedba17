// With this cookie Netron does not wait for an answer to its cookie notice.
document.cookie = "consent=1";

reportWhenDrawn(() => {
  const classes = document.body?.classList;
  return classes?.contains("default") && !classes.contains("spinner") && document.querySelector("#origin .graph-node");
});
