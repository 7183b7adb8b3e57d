package rawjson

// Array joins elements into an array.
func Array(elements ...[]byte) []byte { return join([]byte("["), elements, []byte("]")) }

// WithList gives the object's bytes with an array of elements under key. Unlike
// [Object.Set] with [Array], it copies them once.
func (o Object) WithList(key string, elements [][]byte) []byte {
	o = o.Set(key, Array())
	closer := o.Members[o.index(key)].end - 1
	return join(o.Raw[:closer], elements, o.Raw[closer:])
}

// join puts elements, with commas, between head and tail.
func join(head []byte, elements [][]byte, tail []byte) []byte {
	size := len(head) + len(tail)
	for _, e := range elements {
		size += len(e) + len(",")
	}
	out := append(make([]byte, 0, size), head...)
	for i, e := range elements {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, e...)
	}
	return append(out, tail...)
}
