/** Stands in an answer wherever the name of such a layer would. */
export const HIDDEN_LAYER = "a layer that you may not view";
