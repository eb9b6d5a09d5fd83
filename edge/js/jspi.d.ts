// JavaScript Promise Integration, which TypeScript's own library lacks.
declare namespace WebAssembly {
  class Suspending {
    constructor(wrapped: (...values: any[]) => unknown);
  }
  function promising<Values extends unknown[], Result>(exported: (...values: Values) => Result): (...values: Values) => Promise<Result>;
}
