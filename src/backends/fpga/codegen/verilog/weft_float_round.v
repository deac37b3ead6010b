// a as a whole number, in 1 cycle. MODE 0 goes to the nearest, ties to even; 1 towards zero; 2 down; 3 up.
module weft_float_round #(
    parameter E = 8,
    parameter M = 23,
    parameter MODE = 0
) (
    input  wire         clock,
    input  wire         enable,
    input  wire [E+M:0] a,
    output reg  [E+M:0] y
);
  localparam [E-1:0] BIAS = {1'b0, {E - 1{1'b1}}};
  localparam [E+M-1:0] ZERO = 0, HALF = {BIAS - 1'b1, {M{1'b0}}}, ONE = {BIAS, {M{1'b0}}};

  wire [E+M-1:0] size = a[E+M-1:0];
  wire           goes_outwards = MODE == 2 ? a[E+M] : MODE == 3 && !a[E+M];

  // Below 1.
  wire becomes_one = MODE == 0 ? size > HALF : goes_outwards && size != 0;

  // From 1 on. The bias is odd, so the exponent's lowest bit can stand for the hidden one.
  wire [E+M-1:0] fraction = {{E{1'b0}}, {M{1'b1}}} >> (size[M+:E] - BIAS);
  wire           is_odd = fraction != 0 && (size & (fraction + 1'b1)) != 0;
  wire [E+M-1:0] nudge = MODE == 0 ? (fraction >> 1) + {{E + M - 1{1'b0}}, is_odd} : goes_outwards ? fraction : ZERO;

  always @(posedge clock) begin
    if (enable) y <= {a[E+M], size < ONE ? (becomes_one ? ONE : ZERO) : (size + nudge) & ~fraction};
  end
endmodule
