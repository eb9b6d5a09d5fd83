// `tolmach edge build` writes this module, for workerd.

declare const modules: WebAssembly.Module[];
export default modules;
