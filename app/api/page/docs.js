// Swagger UI, for /docs.

/**
 * Swagger UI would send a file that was picked earlier under the type that is picked now.
 * @type {(original: SwaggerAction, system: SwaggerSystem) => SwaggerAction}
 */
function setRequestContentType(original, system) {
  return (choice) => {
    const before = system.oas3Selectors.requestContentType(...choice.pathMethod);
    if (before && before !== choice.value) {
      system.oas3Actions.setRequestBodyValue({ value: undefined, pathMethod: choice.pathMethod });
    }
    return original(choice);
  };
}

SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#swagger-ui",
  deepLinking: true,
  showCommonExtensions: true,
  validatorUrl: null,
  syntaxHighlight: false, // colouring a large reply freezes the tab
  plugins: [() => ({ statePlugins: { oas3: { wrapActions: { setRequestContentType } } } })],
});
