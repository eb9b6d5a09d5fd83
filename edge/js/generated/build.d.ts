// `tolmach edge build` writes this module.

declare const build: import("../gateway.js").Build;
export default build;
