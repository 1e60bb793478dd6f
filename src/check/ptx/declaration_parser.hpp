// The parts of the grammar that modules and bodies share.
#pragma once

#include <vector>

#include "check/ptx/lexer.hpp"
#include "check/ptx/module.hpp"

namespace smemkit::ptx {

// Takes the directive if it comes next, and the table of inert parts has it.
bool accept_inert(Lexer& lexer, std::string_view directive);
// The same, with the rest of its statement.
bool skip_inert(Lexer& lexer, std::string_view directive);

// Whether the next token is a state space, and so starts a declaration.
bool at_declaration(const Lexer& lexer);

// One variable, from its state space to the end of its dimensions.
Variable parse_parameter(Lexer& lexer);

// A statement that declares one or more variables, with its `;`.
void parse_declaration(Lexer& lexer, bool is_extern, std::vector<Variable>& variables);

// A floating-point literal or an integer expression.
Operand parse_constant(Lexer& lexer);

// The `+4` or `-4` that may follow a name; zero if there is none.
uint64_t parse_displacement(Lexer& lexer);

}  // namespace smemkit::ptx
