; A sum that shares a vector with a difference is still there for a scalar user.
; riffle opt -passes=slp-vectorizer -slp-threshold=-1000 -S
; expect: store <2 x double>
; riffle check --slp-threshold=-1000
; call: pair([0, 0], 5, 3, 1, 2) -> 3, %0 = [2, 3]

target triple = "x86_64-unknown-linux-gnu"

define double @pair(ptr noalias %out, double %a, double %b, double %c, double %d) {
  %difference = fsub double %a, %b
  store double %difference, ptr %out
  %sum = fadd double %c, %d
  %second = getelementptr inbounds double, ptr %out, i64 1
  store double %sum, ptr %second
  ret double %sum
}
