// Serves what `tolmach serve` does, to those who have TOLMACH_CLIENT_KEY.

export { default } from "./tolmach/workerd.js";
