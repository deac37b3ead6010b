// a * b with no rounding, in the form that weft_pack takes. The product takes 2 cycles, and one more for each
// PIECE bits of b. The other outputs take 1.
module weft_exact_product #(
    parameter E = 8,
    parameter M = 23,
    parameter PIECE = 6
) (
    input  wire           clock,
    input  wire [E+M:0]   a,
    input  wire [E+M:0]   b,
    output wire [2*M+1:0] product,
    output reg            sign,
    output reg  [E+2:0]   exponent,
    output reg            is_zero,
    output reg            is_infinite,
    output reg            is_nan
);
  localparam integer OFFSET = (1 << (E - 1)) - 2;  // The bias, less 1 for the product's second whole bit.

  wire         a_sign, a_infinite, a_nan, b_sign, b_infinite, b_nan;
  wire [E+2:0] a_exponent, b_exponent;
  wire [M:0]   a_significand, b_significand;
  weft_unpack #(.E(E), .M(M)) unpack_a (
      .number(a), .sign(a_sign), .exponent(a_exponent), .significand(a_significand),
      .is_infinite(a_infinite), .is_nan(a_nan));
  weft_unpack #(.E(E), .M(M)) unpack_b (
      .number(b), .sign(b_sign), .exponent(b_exponent), .significand(b_significand),
      .is_infinite(b_infinite), .is_nan(b_nan));

  // Long multiplication. Each step adds one partial product, and sets aside the lowest piece of the total, which is
  // final.
  localparam STEPS = (M + PIECE) / PIECE, LOW = STEPS * PIECE;
  wire [M:0]     lefts[0:STEPS];
  wire [LOW-1:0] rights[0:STEPS];
  wire [M:0]     highs[0:STEPS];
  wire [LOW-1:0] lows[0:STEPS];
  reg  [M:0]     first_left, first_right;
  always @(posedge clock) {first_left, first_right} <= {a_significand, b_significand};
  assign lefts[0] = first_left;
  assign rights[0] = {{LOW - M - 1{1'b0}}, first_right};
  assign highs[0] = 0;
  assign lows[0] = 0;

  genvar k;
  generate
    for (k = 0; k < STEPS; k = k + 1) begin : step
      reg [M:0]         left;
      reg [LOW-1:0]     right;
      reg [M+PIECE:0]   partial, total;
      reg [LOW-1:0]     low;
      always @(posedge clock) begin
        left <= lefts[k];
        right <= rights[k] >> PIECE;
        partial <= lefts[k] * rights[k][PIECE-1:0];
        total <= partial + {{PIECE{1'b0}}, highs[k]};
        low <= lows[k] >> PIECE;
      end
      assign lefts[k+1] = left;
      assign rights[k+1] = right;
      assign highs[k+1] = total[PIECE+:M+1];
      assign lows[k+1] = low | {total[PIECE-1:0], {LOW - PIECE{1'b0}}};
    end
  endgenerate

  wire [M+LOW:0] whole = {highs[STEPS], lows[STEPS]};
  wire           unused = &{1'b0, whole, lefts[STEPS], rights[STEPS]};
  assign product = whole[2*M+1:0];

  wire has_zero = a_significand == 0 || b_significand == 0;
  always @(posedge clock) begin
    sign <= a_sign != b_sign;
    exponent <= a_exponent + b_exponent - OFFSET[E+2:0];
    is_zero <= has_zero;
    is_infinite <= a_infinite || b_infinite;
    is_nan <= a_nan || b_nan || ((a_infinite || b_infinite) && has_zero);
  end
endmodule
