; riffle llc
; error: `<2 x i65>` cannot be kept in memory
define <2 x i65> @load(ptr %p) {
  %r = load <2 x i65>, ptr %p
  ret <2 x i65> %r
}
