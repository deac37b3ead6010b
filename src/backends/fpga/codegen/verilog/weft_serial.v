// The sequencer's a * b and unsigned a / b, a bit at a time. A product ends with the highest bit of b.
module weft_serial #(
    parameter WIDTH = 64
) (
    input  wire             clock,
    input  wire             reset,
    input  wire             multiplies,
    input  wire             divides,
    input  wire [WIDTH-1:0] a,
    input  wire [WIDTH-1:0] b,
    output wire [WIDTH-1:0] y,
    output reg              is_busy
);
  localparam BITS = $clog2(WIDTH);

  reg             is_division, is_second;
  reg [BITS-1:0]  steps;
  reg [WIDTH-1:0] total, moving, factor;

  // A step waits two cycles for its addition.
  wire [WIDTH:0] brought = {total, moving[WIDTH-1]};
  wire [WIDTH:0] sum;
  reg            has_sum;
  weft_long_add #(.WIDTH(WIDTH + 1)) add (
      .clock(clock), .a(is_division ? brought : {1'b0, total}), .b(is_division ? ~{1'b0, factor} : {1'b0, moving}),
      .carry(is_division), .y(sum));

  assign y = is_division ? moving : total;
  always @(posedge clock) begin
    {is_second, has_sum} <= {is_busy && !is_second && !has_sum, is_second};
    if (has_sum && is_division) begin
      total <= sum[WIDTH] ? brought[WIDTH-1:0] : sum[WIDTH-1:0];
      moving <= {moving[WIDTH-2:0], !sum[WIDTH]};
      steps <= steps + 1'b1;
      is_busy <= !(&steps);
    end else if (has_sum) begin
      if (factor[0]) total <= sum[WIDTH-1:0];
      {moving, factor} <= {moving << 1, factor >> 1};
      is_busy <= factor >> 1 != 0;
    end
    if (multiplies || divides) begin
      {is_busy, is_division, moving, factor} <= {1'b1, divides, a, b};
      {total, steps} <= 0;
    end
    if (reset) {is_busy, is_second, has_sum} <= 0;
  end
endmodule
