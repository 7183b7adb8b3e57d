package rawjson

// WithList gives the object's bytes with an array of elements under key. Unlike
// [Object.Set] with [Array], it copies them once.
func (o Object) WithList(key string, elements [][]byte) []byte {
	o = o.Set(key, Array())
	closer, size := o.Members[o.index(key)].end-1, len(o.Raw)
	for _, e := range elements {
		size += len(e) + len(",")
	}
	out := append(make([]byte, 0, size), o.Raw[:closer]...)
	for i, e := range elements {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, e...)
	}
	return append(out, o.Raw[closer:]...)
}
