#pragma once

#include <memory>

#include <freshet/operators/sql/database/mysql_link.hpp>
#include <freshet/topology/json/json_checker.hpp>

namespace freshet::sql {

/// The columns of a statement that was prepared.
Columns mysql_columns(MYSQL_STMT* statement);

/// The rows of a statement of `link` that was executed.
std::unique_ptr<Rows> mysql_rows(MysqlLink& link, MYSQL_STMT* statement, JsonChecker& checker);

}  // namespace freshet::sql
