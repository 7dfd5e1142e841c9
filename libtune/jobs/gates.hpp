#pragma once

#include <libtune/compile/compiler.hpp>
#include <libtune/jobs/load.hpp>
#include <libtune/regress/compare.hpp>
#include <libtune/regress/lock.hpp>

namespace tune {

/// Writes a lock file, keeping the waivers that it has. `inputs` has paths as the user typed them;
/// if it has no files, the lock's own inputs are locked again. Throws rather than overwrite a file
/// that is not a lock.
Lock lock_job(const std::string& path, LockInputs inputs, const CompileOptions& compile);

/// `files`, if there are any, are looked at in place of those that the lock names.
GateReport check_job(const std::string& path, const std::vector<std::string>& files,
                     const CompileOptions& compile);

/// `keys` are the columns that identify an entry; with none, they are inferred.
GateReport compare_job(const std::string& before, const std::string& after,
                       const std::vector<std::string>& keys, const CompareOptions& options,
                       const Notify& notify);

}  // namespace tune
