/**
 * A double click on a button counts once. Its second half would repeat an action that has already ended, close the
 * dialog that the first half opened, or land on what a closed dialog had covered.
 */
export function countDoubleClicksOnce(): void {
  let beganOnButton = false;
  const judge = (event: MouseEvent): void => {
    if (event.detail <= 1) {
      beganOnButton = event.target instanceof Element && event.target.closest(".mantine-Button-root") !== null;
    } else if (beganOnButton) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  addEventListener("mousedown", judge, { capture: true });
  addEventListener("click", judge, { capture: true });
}
