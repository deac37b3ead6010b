// The square root of a, one bit a cycle.
module weft_float_sqrt #(
    parameter E = 8,
    parameter M = 23
) (
    input  wire         clock,
    input  wire [E+M:0] a,
    output wire [E+M:0] y
);
  localparam STEPS = M + 2;  // The significand and a half.
  localparam integer BIAS = (1 << (E - 1)) - 1;

  wire         a_sign, a_infinite, a_nan;
  wire [E+2:0] a_exponent;
  wire [M:0]   a_significand;
  weft_unpack #(.E(E), .M(M)) unpack_a (
      .number(a), .sign(a_sign), .exponent(a_exponent), .significand(a_significand),
      .is_infinite(a_infinite), .is_nan(a_nan));

  wire [M:0]   normal;
  wire [E+2:0] normal_exponent;
  weft_normalise #(.WIDTH(M + 1), .X(E + 3)) normalise (
      .clock(clock), .in(a_significand), .in_exponent(a_exponent), .out(normal),
      .out_exponent(normal_exponent));

  // An odd power of two gives a factor to the radicand. The bias is odd.
  wire [E+2:0] doubled = normal_exponent + BIAS[E+2:0];

  wire [STEPS-1:0] radicands[0:STEPS];  // What has not been brought down yet.
  wire [STEPS-1:0] roots[0:STEPS];
  wire [STEPS:0]   rests[0:STEPS];
  assign radicands[0] = !normal_exponent[0] ? {normal, 1'b0} : {1'b0, normal};
  assign roots[0] = 0;
  assign rests[0] = 0;

  genvar k;
  generate
    for (k = 0; k < STEPS; k = k + 1) begin : step
      wire [STEPS+2:0] brought = {rests[k], radicands[k][STEPS-1-:2]};
      wire [STEPS+2:0] trial = brought - {1'b0, roots[k], 2'b01};
      reg  [STEPS-1:0] radicand, root;
      reg  [STEPS:0]   rest;
      always @(posedge clock) begin
        radicand <= radicands[k] << 2;
        root <= {roots[k][STEPS-2:0], !trial[STEPS+2]};
        rest <= trial[STEPS+2] ? brought[STEPS:0] : trial[STEPS:0];
      end
      // After k + 1 steps the root has that many bits, and the rest one more. The masks tell synthesis so.
      assign radicands[k+1] = radicand;
      assign roots[k+1] = root & ~({STEPS{1'b1}} << (k + 1));
      assign rests[k+1] = rest & ~({STEPS + 1{1'b1}} << (k + 2));
    end
  endgenerate

  wire [E+2:0] exponent;
  weft_delay #(.WIDTH(E + 3), .DEPTH(STEPS)) exponents (
      .clock(clock), .in(doubled >> 1), .out(exponent));

  wire sign, is_infinite, is_nan;
  weft_delay #(.WIDTH(3), .DEPTH($clog2(M + 1) + 1 + STEPS)) flags (
      .clock(clock), .in({a_sign, a_infinite, a_nan || (a_sign && a_significand != 0)}),
      .out({sign, is_infinite, is_nan}));

  weft_pack #(.E(E), .M(M), .WIDTH(STEPS + 1)) pack (
      .clock(clock), .sign(sign), .exponent(exponent),
      .magnitude({roots[STEPS], rests[STEPS] != 0}), .is_infinite(is_infinite), .is_nan(is_nan), .y(y));
endmodule
