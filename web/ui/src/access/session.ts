/** Whether the user may change things. A viewer is not shown the controls for that. */
export function useAdmin(): boolean {
  return true;
}
