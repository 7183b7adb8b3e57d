package rawjson

import "bytes"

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
	comma, pieces := []byte{','}, append(make([][]byte, 0, 2*len(elements)+2), head)
	for i, e := range elements {
		if i > 0 {
			pieces = append(pieces, comma)
		}
		pieces = append(pieces, e)
	}
	return bytes.Join(append(pieces, tail), nil) // unlike make, it does not clear the memory first
}
