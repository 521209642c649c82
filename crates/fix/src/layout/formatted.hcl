locals {
  a   = -1
  bb  = a-1                                 # c
  ccc = [for x in [1] : -x if(x > 1) && !y] // d
  d   = { for k, v in(x) : k => v... } /* x */
  e   = f(a, b...)[0].b[*].c.*.d
  f   = "${ { a = 1 } } x ${- 1}${a}%{if a~}x%{~endif}"
  g = <<-X
   a ${b + 1} c
  ${f(
  1,
)}
  X
hhhhhh = {}
i      = [] # z
j = [{
  a     = 1 # é
  "é中é" = 2 # f
  k : 3
  }, {
b = 2 }]
k = provider::a::b(1)
l = (
  -1
)
m = [for x in - 1 : -x if - x]
n = a ? [1] : -2
# own
oo         = 1                 # x
/* a */ pp = /* b */ 2 /* c */ # d
/* m
   n */
q = { a = 1, bbb = {} }
r = [[
  1
  ],
[2]]
s = a[
0]
t = x == -1 && !(a) % -2
u = { for k in x : k => - 1 }
v = 1e-3 - 1.5.a
w = [for in in [1] : in[0]]
x = "a" [0]
y = { # c
}
z = [     # c
  1,      # one
  222,    # two
  /* a */ # three
  # four
  !
  a
]
aa = f([
  1], [
  2
])
ab = "${
  a
}x"
ac = a.b.0[0]
ad = "$${a} %%{ \" \\"
ae = [for x in y : x if[1][0]]
}
a "b" "c" { x = 1 }
a {}
