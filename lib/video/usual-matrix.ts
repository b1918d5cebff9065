/** What players assume of a video that does not name its matrix: BT.709 if it is high definition. */
export function usualMatrix(width: number, height: number): 'bt601' | 'bt709' {
  return Math.max(width, height) >= 1280 || Math.min(width, height) > 576 ? 'bt709' : 'bt601';
}
