/** A map that forgets its oldest entries. */
export class Recent<V> extends Map<string, V> {
  override set(key: string, value: V): this {
    if (this.size >= 4096) this.delete(this.keys().next().value as string);
    return super.set(key, value);
  }
}
